package planreview.rules.build["outside-folder_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.build["outside-folder"] as rule

test_a_file_outside_is_reported if {
	case := given.entry("outside", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_patch_is_not if {
	case := given.entry("patches", {})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
