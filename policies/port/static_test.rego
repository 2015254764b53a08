package planreview.rules.port.static_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.static as rule

job(other_group) := case if {
	port := {"label": "http", "static": given.port(80, "http")}
	case := given.group({"clashes": [{"port": port, "other": port, "other_group": other_group}]})
}

test_one_group_is_rejected if {
	case := job(null)
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_two_groups_are_a_warning if {
	case := job(given.subject("Job", "proxy"))
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}
