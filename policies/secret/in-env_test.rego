package planreview.rules.secret["in-env_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.secret["in-env"] as rule

setting(leak) := given.workload({"env": [{"at": "value", "name": "TOKEN", "leak": leak}]})

test_a_certain_literal_is_an_error if {
	case := setting({"form": "named", "certain": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_doubtful_one_is_a_warning if {
	case := setting({"form": "named", "certain": false})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_value_from_a_store_is_quiet if {
	case := setting({"form": "traced", "certain": true})
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_an_ordinary_value_is_quiet if {
	case := setting(null)
	findings := rule.findings with input as case
	given.severities(findings) == []
}
