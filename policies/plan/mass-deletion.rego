# METADATA
# title: A plan destroys many resources
# description: >-
#   A wrong workspace, state or variables file, or a list that comes out empty, shows as a plan that destroys much of
#   what exists. The rule fires at 10 resources, or at 5 when they are more than half. Renames do not count.
# custom:
#   severity: warning
#   fix: Check that the plan used the right workspace, state and variables.
package planreview.rules.plan["mass-deletion"]

import data.planreview.lib.text

deletions := [change |
	some change in input.plan.changes
	change.action == "delete"
	change.rename == null
	not change.deposed
]

total := sum([count(change.instances) | some change in deletions])

findings contains finding if {
	total >= text.choose((2 * total) > input.plan.existing, 5, 10)
	largest := max({count(change.instances) | some change in deletions})

	finding := {
		"at": [change.at | some change in deletions; count(change.instances) == largest][0],
		"title": sprintf("The plan destroys %d of %d resources", [total, input.plan.existing]),
		"detail": sprintf("They are of %s.", [text.codes({change.type | some change in deletions})]),
	}
}
