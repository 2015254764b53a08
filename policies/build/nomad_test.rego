package planreview.rules.build.nomad_test

import data.planreview.rules.build.nomad as rule

given(tool) := {"faults": [{"at": "fault", "tool": tool, "cause": "Why.", "fix": "", "related": [], "causes": ["other"]}]}

test_the_line_that_it_conflicts_with_can_take_the_blame if {
	some finding in rule.findings with input as given("nomad")
	finding.related == [{"at": "other", "message": "It conflicts with this."}]
}

test_another_tools_fault_is_not_reported if {
	count(rule.findings) == 0 with input as given("yaml")
}
