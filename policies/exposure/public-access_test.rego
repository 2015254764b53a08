package planreview.rules.exposure["public-access_test"]

import data.planreview.lib.planned_test as given
import data.planreview.rules.exposure["public-access"] as rule

test_a_switch_is_judged_by_its_new_value if {
	count(rule.findings) == 1 with input as given.changed("aws_db_instance", "publicly_accessible", false, true)
	count(rule.findings) == 0 with input as given.changed("aws_db_instance", "publicly_accessible", true, false)
}

test_all_users_are_the_public if {
	count(rule.findings) == 1 with input as given.changed("google_storage_bucket_iam_binding", "members", [], ["allUsers"])
}

test_a_snapshot_may_be_shared_with_an_account if {
	count(rule.findings) == 1 with input as given.changed("aws_db_snapshot", "shared_accounts", [], ["all"])
	count(rule.findings) == 0 with input as given.changed("aws_db_snapshot", "shared_accounts", [], ["111122223333"])
}

test_a_lifted_block_is_reported if {
	lifted := given.changed("aws_s3_bucket_public_access_block", "block_public_acls", true, false)
	count(rule.findings) == 1 with input as lifted
}

deleting(types) := {"plan": {"changes": [{"at": "", "address": "", "type": type, "action": "delete", "rename": null} |
	some type in types
]}}

test_a_block_may_go_only_with_its_bucket if {
	count(rule.findings) == 1 with input as deleting(["aws_s3_bucket_public_access_block"])
	count(rule.findings) == 0 with input as deleting(["aws_s3_bucket_public_access_block", "aws_s3_bucket"])
}

anyone := {"Principal": {"AWS": ["*"]}, "Action": "sqs:SendMessage"}

test_any_principal_is_the_public if {
	count(rule.findings) == 1 with input as given.allowing("aws_sqs_queue_policy", {}, anyone)
}

test_a_condition_or_an_old_grant_is_quiet if {
	narrowed := object.union(anyone, {"Condition": {"ArnEquals": {"aws:SourceArn": "arn"}}})
	count(rule.findings) == 0 with input as given.allowing("aws_sqs_queue_policy", {}, narrowed)
	count(rule.findings) == 0 with input as given.allowing("aws_sqs_queue_policy", anyone, anyone)
}

test_a_condition_that_anyone_meets_is_no_excuse if {
	tls := {"Bool": {"aws:SecureTransport": "true"}}
	loose := object.union(anyone, {"Condition": tls})
	count(rule.findings) == 1 with input as given.allowing("aws_sqs_queue_policy", {}, loose)

	narrowed := object.union(loose, {"Condition": {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}}})
	count(rule.findings) == 0 with input as given.allowing("aws_sqs_queue_policy", {}, narrowed)
}

endpoint(range) := {"plan": {"changes": [object.union(change, {"instances": [{
	"before": {"vpc_config": [{"endpoint_public_access": false, "public_access_cidrs": [range]}]},
	"after": {"vpc_config": [{"endpoint_public_access": true, "public_access_cidrs": [range]}]},
}]})]}} if {
	change := given.changed("aws_eks_cluster", "vpc_config.endpoint_public_access", false, true).plan.changes[0]
}

test_a_cluster_is_public_only_for_every_address if {
	count(rule.findings) == 1 with input as endpoint("0.0.0.0/0")
	count(rule.findings) == 0 with input as endpoint("192.0.2.0/24")
}
