package planreview.rules.port["target-port_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port["target-port"] as rule

test_a_missing_name_is_an_error if {
	case := given.link("target", {"wants": given.port(0, "web")})
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_number_that_agreed_is_a_warning if {
	case := given.link("target", {"agreed": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_number_alone_is_a_note if {
	case := given.link("target", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}

test_a_port_that_is_found_is_quiet if {
	case := given.link("target", {"status": "found"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
