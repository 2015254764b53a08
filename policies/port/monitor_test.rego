package planreview.rules.port.monitor_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.monitor as rule

test_a_missing_name_is_reported if {
	case := given.link("monitor", {"wants": given.port(0, "web")})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_another_hop_is_not if {
	case := given.link("route", {"wants": given.port(0, "web")})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
