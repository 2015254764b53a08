package planreview.rules.plan.rename_test

import data.planreview.rules.plan.rename as rule

given(type) := {"plan": {"changes": [{
	"type": type,
	"steps": ["delete"],
	"instances": [{"before": {}}],
	"rename": {"at": "block", "from": "x.a", "to": "x.b", "moves": [{"from": "x.a", "to": "x.b"}]},
}]}}

test_it_offers_the_moved_block if {
	some finding in rule.findings with input as given("aws_sns_topic")
	finding.snippet == "moved {\n  from = x.a\n  to   = x.b\n}"
}

test_data_loss_is_left_to_its_own_rule if {
	count(rule.findings) == 0 with input as given("aws_s3_bucket")
}
