package planreview.rules.image["floating-tag_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.image["floating-tag"] as rule

test_a_lost_pin_is_reported if {
	case := given.containers({"image": given.image("1.4")}, {"image": given.image("latest")}, "other")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_new_container_is_a_note if {
	case := given.containers(null, {"image": given.image("")}, "added")
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}

test_one_that_floated_before_is_quiet if {
	case := given.containers({"image": given.image("main")}, {"image": given.image("latest")}, "other")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
