package planreview.rules.ref.unlisted_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.unlisted as rule

test_an_unlisted_file_is_noted if {
	case := given.entry("resources", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_patch_is_not if {
	case := given.entry("patches", {})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
