package planreview.rules.plan.protection_test

import data.planreview.rules.plan.protection as rule

given(attribute, from, to) := {"plan": {"changes": [{
	"address": "x.y",
	"action": "update",
	"fields": [{"at": "line", "path": attribute, "attribute": attribute, "from": from, "to": to}],
}]}}

test_no_retention_loses_the_backups if {
	some finding in rule.findings with input as given("backup_retention_period", "7", "0")
	finding.title == "`x.y` loses its backups"
}

test_turning_it_on_is_quiet if {
	count(rule.findings) == 0 with input as given("deletion_protection", "false", "true")
}

test_spelling_out_the_default_is_quiet if {
	count(rule.findings) == 0 with input as given("deletion_protection", "", "false")
}

test_an_unknown_value_is_quiet if {
	count(rule.findings) == 0 with input as given("deletion_protection", "true", "«unknown»")
}
