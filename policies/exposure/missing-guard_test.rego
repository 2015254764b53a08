package planreview.rules.exposure["missing-guard_test"]

import data.planreview.rules.exposure["missing-guard"] as rule

test_the_neighbours_are_shown if {
	bare := {"at": "a", "address": "t.d", "argument": "waf", "neighbours": ["t.a", "t.b", "t.c"], "example": "b"}
	some finding in rule.findings with input as {"terraform": {"unguarded": [bare]}}
	finding.detail == "All 3 like it in this module have one: `t.a`, `t.b` and `t.c`."
}
