package planreview.rules.port.route_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.route as rule

test_a_missing_port_is_an_error if {
	case := given.link("route", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_another_targets_service_is_a_warning if {
	case := given.link("route", {"local": false})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_an_unknown_port_is_quiet if {
	case := given.link("route", {"status": "unknown"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
