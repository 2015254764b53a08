package planreview.rules.image.downgrade_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.image.downgrade as rule

test_a_downgrade_is_reported if {
	case := given.containers({"image": given.image("1.4")}, {"image": given.image("1.3")}, "downgrade")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_bump_is_quiet if {
	case := given.containers({"image": given.image("1.9")}, {"image": given.image("1.10")}, "minor")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
