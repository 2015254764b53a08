package planreview.rules.ref.variable_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.variable as rule

link(fields) := {"links": {"variables": [object.union(
	{
		"at": "arg", "from": given.subject("Deployment", "web"), "name": "LEVEL", "status": "absent",
		"later": null, "nearest": "", "agreed": false,
	},
	fields,
)]}}

test_each_kind_of_evidence_counts if {
	every fields in [{"later": "env"}, {"nearest": "LEVELS"}, {"agreed": true}] {
		case := link(fields)
		findings := rule.findings with input as case
		given.severities(findings) == ["default"]
	}
}

test_a_name_that_never_resolved_may_be_injected if {
	case := link({})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
