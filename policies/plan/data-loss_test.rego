package planreview.rules.plan["data-loss_test"]

import data.planreview.rules.plan["data-loss"] as rule

given(type, steps, before) := {"plan": {"changes": [{
	"at": "block",
	"address": "x.y",
	"type": type,
	"action": "delete",
	"steps": steps,
	"reason": "",
	"deposed": false,
	"rename": null,
	"fields": [],
	"instances": [{"before": before}],
}]}}

test_a_destroyed_bucket_is_an_error if {
	some finding in rule.findings with input as given("google_storage_bucket", ["delete"], {})
	finding.severity == "error"
	finding.detail == "That loses its objects."
}

test_a_claim_in_a_manifest_counts if {
	claim := {"manifest": {"kind": "PersistentVolumeClaim"}}
	count(rule.findings) == 1 with input as given("kubernetes_manifest", ["delete"], claim)
}

test_a_cache_is_a_warning if {
	some finding in rule.findings with input as given("google_redis_instance", ["delete"], {})
	finding.severity == "warning"
}

test_what_loses_nothing_is_quiet if {
	count(rule.findings) == 0 with input as given("aws_ecs_task_definition", ["delete", "create"], {})
	count(rule.findings) == 0 with input as given("aws_db_instance", ["create", "forget"], {})
	count(rule.findings) == 0 with input as given("aws_db_instance", ["delete"], {"replicate_source_db": "orders"})
	count(rule.findings) == 0 with input as given("aws_cloudwatch_log_group", ["delete"], {"skip_destroy": true})
}
