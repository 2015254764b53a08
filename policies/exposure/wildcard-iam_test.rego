package planreview.rules.exposure["wildcard-iam_test"]

import data.planreview.lib.planned_test as given
import data.planreview.rules.exposure["wildcard-iam"] as rule

reading := {"Action": "s3:GetObject"}

test_only_the_new_wildcard_is_named if {
	widened := given.allowing("aws_iam_policy", {"Action": "s3:*"}, {"Action": ["s3:*", "iam:*"]})
	some finding in rule.findings with input as widened
	finding.title == "`x.y` newly allows `iam:*` on every resource"
}

test_narrowing_is_quiet if {
	count(rule.findings) == 0 with input as given.allowing("aws_iam_policy", {"Action": "*"}, {"Action": "s3:*"})
}

test_a_denial_is_quiet if {
	count(rule.findings) == 0 with input as given.allowing("aws_iam_policy", reading, {"Action": "*", "Effect": "Deny"})
}

test_a_key_policy_covers_only_its_key if {
	root := {"Action": "kms:*", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}}
	count(rule.findings) == 0 with input as given.allowing("aws_kms_key", reading, root)
}

test_an_owner_is_reported if {
	owner := given.changed("google_project_iam_member", "role", "roles/viewer", "roles/owner")
	some finding in rule.findings with input as owner
	finding.title == "`x.y` newly grants `roles/owner`"
}
