# METADATA
# title: A value breaks the pattern of its siblings
# description: >-
#   A new or changed value is compared with those in the same place of other environments, instances and files of its
#   folder. It lacks a first or last word that they all have, is of another form than all of them, is one letter away
#   from what several say, or leaves an Argo CD application in the default project where the rest share another.
# custom:
#   plans: false
#   severity: warning
#   fix: Write it as its siblings do, unless it is meant to differ.
package planreview.rules.ops["odd-value"]

import data.planreview.lib.siblings
import data.planreview.lib.text

findings contains {
	"at": value.at,
	"title": sprintf("%s in %s %s", [text.code(value.text), text.code(value.field), difference(value)]),
	"detail": sprintf("Compare %s.", [siblings.shown(value.siblings, value.count)]),
	"replace": text.choose(value.oddity == "misshapen", ["", ""], [value.text, value.expected]),
	"related": siblings.evidence(value.siblings, "This is a sibling."),
} if {
	some value in input.changes.slips.odd
}

difference(value) := sprintf("is unlike its siblings, which suggest %s", [text.code(value.expected)]) if {
	value.oddity in {"clipped", "misspelt"}
} else := sprintf("stands apart from the rest of its folder, which has %s", [text.code(value.expected)]) if {
	value.oddity == "defaulted"
} else := sprintf("is unlike its siblings, which are all %s", [forms[value.expected]]) if {
	value.oddity == "misshapen"
}

forms := {"url": "URLs", "host": "hosts without a scheme", "arn": "ARNs", "name": "plain names"}
