package planreview.rules.build["duplicate-name_test"]

import data.planreview.rules.build["duplicate-name"] as rule

given(root) := {"terraform": {"name_clashes": [{
	"at": "b", "address": "t.b", "type": "t", "argument": "name", "name": "orders", "within": ["project"],
	"other": {"at": "a", "address": "t.a", "module": ""}, "module": "", "root": root,
}]}}

test_both_owners_are_named if {
	some finding in rule.findings with input as given("")
	finding.detail == "`t.b` and `t.a` both claim `orders`, with the same `project`."
}

test_a_finding_never_moves_to_another_root if {
	some finding in rule.findings with input as given("live/api")
	finding.related[0].context
	contains(finding.detail, "in `live/api`")
}
