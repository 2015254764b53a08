# METADATA
# title: A chart does not read a value that it is given
# description: >-
#   The values that you set are held against each chart of the repository, and with `--fetch` against remote ones. One that
#   the defaults lack and that no template or dependency names has no effect, and Helm does not say so. That is how an
#   upgrade drops a renamed setting. For a chart of your own it is a note, unless the chart has a like key.
# custom:
#   plans: false
#   severity: warning
#   fix: Give it the name that this version of the chart uses, or remove it.
package planreview.rules.ref["chart-value"]

import data.planreview.lib.text

findings contains {
	"at": value.at,
	"key": value.name,
	"severity": severity(value),
	"title": sprintf("The chart does not read the value %s", [text.code(value.name)]),
	"detail": concat(" ", array.concat([evidence(value)], hints(value))),
	"related": [{"at": at, "message": "The dependency has this name now."} | at := value.renamed; at != null],
} if {
	some value in input.gitops.unread_values
}

severity(value) := "note" if {
	value.nearest == ""
	not value.fetched
} else := "warning"

evidence(value) := "It did before this change, and now no template or dependency names it." if {
	value.lost
} else := "No template or dependency names it."

hints(value) := [sprintf("It has %s.", [text.code(value.nearest)]) | value.nearest != ""]
