package planreview.rules.port["node-port_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port["node-port"] as rule

opening(number, rival) := {"links": {"node_ports": [{
	"at": "port",
	"number": number,
	"service": given.subject("Service", "web"),
	"rival": rival,
	"rival_at": "rival",
	"local": true,
}]}}

test_a_port_outside_the_range_is_a_warning if {
	case := opening(8080, null)
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_taken_port_is_an_error if {
	case := opening(30080, given.subject("Service", "api"))
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_free_port_is_quiet if {
	case := opening(30080, null)
	findings := rule.findings with input as case
	given.severities(findings) == []
}
