package planreview.rules.ref["chart-value_test"]

import data.planreview.rules.ref["chart-value"] as rule

test_a_like_key_is_named if {
	case := {"gitops": {"unread_values": [{"at": "value", "name": "image.tga", "nearest": "tag"}]}}
	some finding in rule.findings with input as case
	endswith(finding.detail, "It has `tag`.")
}

test_a_local_chart_needs_evidence if {
	values := [
		{"at": "plain", "name": "a", "nearest": ""},
		{"at": "lost", "name": "b", "nearest": "", "lost": true},
		{"at": "fetched", "name": "c", "nearest": "", "fetched": true},
	]
	findings := rule.findings with input.gitops.unread_values as values
	{finding.at: finding.severity | some finding in findings} == {"plain": "note", "lost": "note", "fetched": "warning"}
}
