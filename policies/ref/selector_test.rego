package planreview.rules.ref.selector_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.selector as rule

selecting(clue) := {"links": {"selectors": [{
	"at": "selector", "from": given.subject("Service", "web"), "selector": "app=front", "of": "pod",
	"status": "absent", "clue": clue, "labels": {"at": "labels", "text": "app=web"},
}]}}

test_pods_that_were_relabelled_are_an_error if {
	case := selecting({"object": given.subject("Deployment", "web"), "certain": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_likely_workload_is_a_warning if {
	case := selecting({"object": given.subject("Deployment", "web"), "certain": false})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_no_clue_is_quiet if {
	case := selecting(null)
	findings := rule.findings with input as case
	given.severities(findings) == []
}
