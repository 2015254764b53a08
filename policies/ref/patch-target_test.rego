package planreview.rules.ref["patch-target_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref["patch-target"] as rule

test_a_named_target_is_a_warning if {
	case := given.entry("patches", {})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_broad_target_is_a_note if {
	case := given.entry("patches", {"broad": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}

test_a_target_in_a_remote_base_is_quiet if {
	case := given.entry("patches", {"status": "unknown"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_an_edit_of_an_idle_patch_has_an_identity_of_its_own if {
	case := given.entry("patches", {"edited": true})
	findings := rule.findings with input as case
	{finding.key | some finding in findings} == {"edited"}
}
