package planreview.rules.breaking["removed-resource_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.breaking["removed-resource"] as rule

severities(type, doubtful) := given.severities(findings) if {
	resource := {"before": "block", "address": "x.orders", "type": type, "doubtful": doubtful}
	findings := rule.findings with input as {"changes": {"terraform": {"removed_resources": [resource]}}}
}

test_a_database_is_a_warning if severities("aws_db_instance", false) == ["warning"]

test_one_that_may_not_exist_is_a_note if severities("aws_db_instance", true) == ["note"]

test_logs_are_a_note if severities("aws_cloudwatch_log_group", false) == ["note"]

test_a_role_holds_nothing if severities("aws_iam_role", false) == []
