# METADATA
# title: A template reads a value that nothing sets
# description: >-
#   Helm renders a value that does not exist as nothing, and does not say so. This one is not among the chart's defaults,
#   and no file of values or deployer gives it. It is a note unless the defaults have a like key in its place.
# custom:
#   plans: false
#   severity: warning
#   fix: Correct the name, or give the value a default in `values.yaml`.
package planreview.rules.ref["unset-value"]

import data.planreview.lib.text

findings contains {
	"at": value.at,
	"severity": text.choose(value.nearest == "", "note", "warning"),
	"title": sprintf("The template reads the value %s, which nothing sets", [text.code(value.name)]),
	"detail": text.choose(
		value.nearest == "",
		"Neither the chart's defaults nor any values for it have that key.",
		sprintf("The chart's defaults have %s in its place.", [text.code(value.nearest)]),
	),
} if {
	some value in input.gitops.unset_values
}
