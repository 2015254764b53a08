package planreview.rules.ref.missing_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.missing as rule

removed := {"kind": "removed", "object": null, "before": given.subject("Service", "api"), "certain": true}

wanting(kind, clue) := {"links": {"references": [{
	"at": "name", "from": given.subject("Ingress", "web"), "via": "uses", "kind": kind, "name": "api",
	"status": "absent", "clue": clue, "shared": false,
}]}}

test_a_removed_service_is_an_error if {
	case := wanting("Service", removed)
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_removed_secret_is_a_warning if {
	case := wanting("Secret", removed)
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_one_that_never_resolved_is_a_note if {
	case := wanting("Secret", null)
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}
