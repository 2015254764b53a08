package planreview.rules.ref["source-path_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref["source-path"] as rule

source(fields) := {"sources": [object.union(
	{"owner": given.subject("Application", "web"), "path": {"at": "path", "text": "k8s"}, "removed": false},
	fields,
)]}

test_a_removed_folder_is_an_error if {
	case := source({"status": "absent", "removed": true})
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_one_that_never_existed_is_a_warning if {
	case := source({"status": "absent"})
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_another_repository_is_quiet if {
	case := source({"status": "unknown"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
