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

deleted(type, values) := {
	"at": "line",
	"address": "x.y",
	"type": type,
	"action": "delete",
	"rename": null,
	"instances": [{"before": values}],
}

versioning(status) := deleted("aws_s3_bucket_versioning", {
	"bucket": "logs",
	"versioning_configuration": [{"status": status}],
})

test_versioning_may_go_only_with_its_bucket if {
	own := deleted("aws_s3_bucket", {"bucket": "logs"})
	other := deleted("aws_s3_bucket", {"bucket": "reports"})
	count(rule.findings) == 1 with input.plan.changes as [versioning("Enabled"), other]
	count(rule.findings) == 0 with input.plan.changes as [versioning("Enabled"), own]
	count(rule.findings) == 0 with input.plan.changes as [versioning("Suspended")]
}
