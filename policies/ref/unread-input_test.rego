package planreview.rules.ref["unread-input_test"]

import data.planreview.rules.ref["unread-input"] as rule

given(replaced) := {"changes": {"unread_inputs": [{
	"at": "declaration", "name": "memory", "owner": "modules/worker",
	"new": false, "given": "call", "replaced": replaced,
}]}}

test_a_constant_in_its_place_is_a_warning if {
	some finding in rule.findings with input as given("argument")
	finding.severity == "warning"
}

test_a_leftover_is_a_note if {
	some finding in rule.findings with input as given(null)
	finding.severity == "note"
}
