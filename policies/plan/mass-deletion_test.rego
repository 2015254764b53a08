package planreview.rules.plan["mass-deletion_test"]

import data.planreview.rules.plan["mass-deletion"] as rule

given(n, existing, rename) := {"plan": {"existing": existing, "changes": [{
	"at": "block",
	"type": "aws_instance",
	"action": "delete",
	"deposed": false,
	"rename": rename,
	"instances": numbers.range(1, n),
}]}}

test_ten_are_many if {
	count(rule.findings) == 1 with input as given(10, 500, null)
	count(rule.findings) == 0 with input as given(9, 500, null)
}

test_five_are_many_when_they_are_most if {
	count(rule.findings) == 1 with input as given(5, 9, null)
	count(rule.findings) == 0 with input as given(5, 10, null)
}

test_renames_do_not_count if {
	count(rule.findings) == 0 with input as given(10, 10, {})
}
