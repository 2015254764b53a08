package planreview.rules.secret.committed_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.secret.committed as rule

holding(kind, certain) := {"credentials": [{
	"at": "value",
	"owner": given.subject(kind, "db"),
	"leak": {"form": "named", "name": "password", "certain": certain},
}]}

test_a_secrets_entry_is_an_error if {
	case := holding("Secret", true)
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_config_maps_entry_is_a_warning if {
	case := holding("ConfigMap", true)
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_doubtful_one_is_a_note if {
	case := holding("ConfigMap", false)
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}
