package planreview.rules.port["network-policy_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port["network-policy"] as rule

test_the_services_port_is_reported if {
	case := given.link("policy", {"instead": given.port(3000, "")})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_further_port_is_quiet if {
	case := given.link("policy", {})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
