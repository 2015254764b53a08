package planreview.rules.breaking["module-call_test"]

import data.planreview.rules.breaking["module-call"] as rule

severities(problem, nearest) := found if {
	call := {
		"at": "call", "problem": problem, "caller": "module.a", "module": "a",
		"name": "zon", "nearest": nearest, "declared": null, "reason": "",
	}
	found := {finding.severity | some finding in rule.findings} with input.terraform.broken_calls as [call]
}

test_a_rejected_call_is_an_error if severities("unknown", "") == {"error"}

test_an_ignored_value_needs_a_near_miss if {
	severities("ignored", "") == {"note"}
	severities("ignored", "zone") == {"warning"}
}
