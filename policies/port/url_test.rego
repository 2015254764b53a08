package planreview.rules.port.url_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.url as rule

test_a_missing_port_is_reported if {
	case := given.link("url", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_an_unknown_port_is_quiet if {
	case := given.link("url", {"status": "unknown"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
