package planreview.rules.plan["index-shift_test"]

import data.planreview.rules.plan["index-shift"] as rule

test_it_counts_only_what_happens if {
	shift := {"at": "line", "block": "x.y", "updated": 0, "replaced": 3, "taker": "a", "giver": "b", "attribute": "name"}
	some finding in rule.findings with input as {"plan": {"shifts": [shift]}}
	finding.detail == "`a` takes over the `name` of `b`. The shift replaces 3."
}
