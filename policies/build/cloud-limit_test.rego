package planreview.rules.build["cloud-limit_test"]

import data.planreview.rules.build["cloud-limit"] as rule

given(certain, premises) := {"terraform": {"breaches": [{
	"at": "line", "address": "t.a", "argument": "memory", "value": "512", "must": "be more",
	"given": premises, "certain": certain,
}]}}

test_proof_is_an_error if {
	some finding in rule.findings with input as given(true, [])
	[finding.severity, finding.detail] == ["error", "It is `512` ✗ it must be more."]
}

test_doubt_is_a_warning if {
	some finding in rule.findings with input as given(false, [{"at": "cpu", "name": "cpu", "value": "1024"}])
	[finding.severity, finding.detail] == ["warning", "It is `512` ✗ with `cpu = 1024` it must be more."]
}
