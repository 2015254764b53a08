package planreview.rules.ref["env-template_test"]

import data.planreview.rules.ref["env-template"] as rule

given(evidence) := {"nomad_groups": [{"variant": "", "idle_templates": [object.union(
	{"at": "line", "task": "app", "destination": "local/app.env", "assigns": false, "twin": "", "agreed": false},
	evidence,
)]}]}

test_each_kind_of_evidence_is_enough if {
	every evidence in [{"assigns": true}, {"twin": "worker"}, {"agreed": true}] {
		count(rule.findings) == 1 with input as given(evidence)
	}
}

test_any_other_file_is_quiet if {
	count(rule.findings) == 0 with input as given({})
}
