package planreview.rules.breaking.address_test

import data.planreview.rules.breaking.address as rule

test_a_change_of_keys_offers_the_block if {
	change := {"at": "block", "from": "a.b", "to": "a.b", "repeat_before": "count", "repeat_after": "for_each"}
	some finding in rule.findings with input.changes.terraform.addresses as [change]
	finding.snippet == "moved {\n  from = a.b[0]\n  to   = a.b[\"KEY\"]\n}"
}
