package planreview.rules.port.label_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.label as rule

job(by, state) := given.group({"uses": [{"at": "use", "by": by, "name": "web", "label": "www", "state": state, "instead": ""}]})

test_a_service_cannot_start if {
	case := job("service", "absent")
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_an_empty_variable_is_a_warning if {
	case := job("variable", "absent")
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_an_unknown_label_is_quiet if {
	case := job("service", "unknown")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
