package planreview.rules.plan.check_test

import data.planreview.rules.plan.check as rule

test_it_quotes_the_problem if {
	failed := {"at": "block", "address": "check.up", "problems": ["It is down."]}
	some finding in rule.findings with input as {"plan": {"checks": [failed]}}
	finding.detail == "`It is down.`"
}
