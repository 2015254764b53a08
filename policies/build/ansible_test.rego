package planreview.rules.build.ansible_test

import data.planreview.rules.build.ansible as rule

given(tool) := {"faults": [{"at": "fault", "tool": tool, "cause": "Why.", "fix": "", "related": []}]}

test_its_own_fault_is_reported_with_the_cause if {
	some finding in rule.findings with input as given("ansible")
	finding.detail == "Why."
}

test_another_tools_fault_is_not if {
	count(rule.findings) == 0 with input as given("yaml")
}
