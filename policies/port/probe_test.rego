package planreview.rules.port.probe_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.probe as rule

test_a_missing_name_is_an_error if {
	case := given.link("probe", {"wants": given.port(0, "web")})
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_the_services_port_is_a_warning if {
	case := given.link("probe", {"instead": given.port(3000, "")})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_separate_health_port_is_quiet if {
	case := given.link("probe", {})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
