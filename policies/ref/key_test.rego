package planreview.rules.ref.key_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.key as rule

wanting(status, local) := {"links": {"keys": [{
	"at": "key", "from": given.subject("Deployment", "web"), "key": "MODE", "kind": "ConfigMap", "name": "settings",
	"to": given.subject("ConfigMap", "settings"), "offers": [{"at": "mode", "text": "mode"}],
	"status": status, "nearest": "mode", "local": local,
}]}}

test_a_missing_key_is_an_error if {
	case := wanting("absent", true)
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_another_targets_object_is_a_warning if {
	case := wanting("absent", false)
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_open_keys_are_quiet if {
	case := wanting("unknown", true)
	findings := rule.findings with input as case
	given.severities(findings) == []
}
