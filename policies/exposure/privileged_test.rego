package planreview.rules.exposure.privileged_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.exposure.privileged as rule

holding(name) := given.workload({"privileges": [{"at": "flag", "name": name}]})

test_privileged_is_a_warning if {
	case := holding("privileged")
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_the_hosts_network_is_a_note if {
	case := holding("hostNetwork")
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}

test_binding_a_low_port_is_quiet if {
	case := holding("NET_BIND_SERVICE")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
