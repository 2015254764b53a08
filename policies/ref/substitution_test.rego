package planreview.rules.ref.substitution_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.substitution as rule

use(fields) := {"gitops": {
	"deployer": object.union(given.subject("Kustomization", "web"), {"substitutes": true}),
	"substitutions": [object.union(
		{"at": "use", "from": given.subject("ConfigMap", "web"), "name": "ZONE", "nearest": "", "lost": false},
		fields,
	)],
}}

test_an_absent_variable_is_a_warning if {
	case := use({"status": "absent"})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_one_from_out_of_sight_is_quiet if {
	case := use({"status": "unknown"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_unless_its_source_was_taken_away if {
	case := use({"status": "unknown", "lost": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_or_a_shell_reads_the_same_name if {
	case := use({"status": "unknown", "for_process": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_one_more_use_of_a_blank_variable_is_quiet if {
	case := use({"status": "absent", "habitual": true})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
