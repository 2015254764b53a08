package planreview.rules.ref["secret-grant_test"]

import data.planreview.rules.ref["secret-grant"] as rule

test_the_granted_secret_is_the_evidence if {
	denied := {"at": "a", "name": "MAIL", "role": "r.x", "action": "ssm:GetParameters", "granted": "DB", "grant": "b"}
	some finding in rule.findings with input as {"terraform": {"denied_secrets": [denied]}}
	contains(finding.detail, "`DB`")
	finding.related[0].at == "b"
}
