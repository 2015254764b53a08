package planreview.rules.build["template-variable_test"]

import data.planreview.rules.build["template-variable"] as rule

details(status) := [finding.detail | some finding in findings] if {
	variable := {"at": "line", "name": "web_tga", "before": null, "nearest": "web_tag", "status": status}
	findings := rule.findings with input as {"unset_variables": [variable]}
}

test_a_slip_names_the_other_variable if details("absent") == ["There is `web_tag`."]

test_one_that_may_come_from_elsewhere_is_not_reported if details("unknown") == []
