package planreview.rules.image["no-effect_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.image["no-effect"] as rule

test_an_idle_entry_is_a_warning if {
	case := given.entry("images", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_one_that_matches_is_quiet if {
	case := given.entry("images", {"status": "found"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
