package planreview.rules.breaking["variable-default_test"]

import data.planreview.rules.breaking["variable-default"] as rule

given(role, n) := {
	"terraform": {"role": role},
	"changes": {"terraform": {"defaults": [{"at": "default", "name": sprintf("v%d", [i]), "from": "1", "to": "2"} |
		some i in numbers.range(1, n)
	]}},
}

test_a_roots_default_is_a_note if {
	some finding in rule.findings with input as given("root", 1)
	finding.severity == "note"
}

test_a_hundred_are_one_finding if {
	found := rule.findings with input as given("published", 100)
	[finding.title | some finding in found] == ["100 defaults change"]
}
