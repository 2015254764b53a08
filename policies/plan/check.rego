# METADATA
# title: A check fails in a plan
# description: A failed `check` block is only a warning at the end of the plan's text, and does not stop the apply.
# custom:
#   severity: warning
#   fix: Fix what it asserts, or the assertion.
package planreview.rules.plan.check

import data.planreview.lib.text

findings contains finding if {
	some failed in input.plan.checks

	finding := {
		"at": failed.at,
		"title": sprintf("A condition of %s fails", [text.code(failed.address)]),
		"detail": text.sentences([text.code(problem) | some problem in array.slice(failed.problems, 0, 3)]),
	}
}
