package planreview.rules.ref["task-file_test"]

import data.planreview.rules.ref["task-file"] as rule

count_for(tool) := count(findings) if {
	fault := {"at": "volume", "tool": tool, "cause": "", "fix": "", "related": [], "causes": [], "before": null}
	findings := rule.findings with input as {"faults": [fault]}
}

test_its_own_fault_is_reported if count_for("task-file") == 1

test_a_rejection_is_not if count_for("nomad") == 0
