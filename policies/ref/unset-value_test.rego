package planreview.rules.ref["unset-value_test"]

import data.planreview.rules.ref["unset-value"] as rule

test_only_a_like_key_makes_it_a_warning if {
	values := [{"at": "a", "name": "db.url", "nearest": "urls"}, {"at": "b", "name": "db.user", "nearest": ""}]
	findings := rule.findings with input.gitops.unset_values as values
	{finding.at: finding.severity | some finding in findings} == {"a": "warning", "b": "note"}
}
