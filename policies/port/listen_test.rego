package planreview.rules.port.listen_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.listen as rule

test_a_flag_that_agreed_is_reported if {
	case := given.link("listen", {"agreed": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_further_listener_is_quiet if {
	case := given.link("listen", {})
	findings := rule.findings with input as case
	given.severities(findings) == []
}

unpublished(agreed, to) := given.group({"unpublished": [{
	"at": "ports",
	"network": "mode",
	"task": "app",
	"port": {"at": "port", "label": "http", "to": {"number": to}},
	"agreed": agreed,
}]})

test_an_unpublished_port_needs_the_base_or_a_mapping if {
	count(rule.findings) == 1 with input as unpublished(true, 0)
	count(rule.findings) == 0 with input as unpublished(false, 0)
	count(rule.findings) == 1 with input as unpublished(false, 8080)
}
