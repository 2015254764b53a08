package planreview.rules.port["load-balancer_test"]

import data.planreview.rules.port["load-balancer"] as rule

given(kind, doubtful, agreed) := {"terraform": {"broken_hops": [{
	"kind": kind, "at": "port", "from": "a.b", "wants": "80", "to": "c.d", "doubtful": doubtful, "agreed": agreed,
	"offers": [{"at": "offer", "owner": "c.d", "text": "8080"}],
}]}}

test_what_ecs_rejects_is_an_error if {
	some finding in rule.findings with input as given("mapping", false, false)
	finding.severity == "error"
	finding.detail == "ECS rejects the service: `c.d` maps `8080`."
}

test_a_doubtful_hop_needs_the_base_as_evidence if {
	count(rule.findings) == 0 with input as given("attachment", true, false)
	count(rule.findings) == 1 with input as given("attachment", true, true)
}
