package planreview.rules.ops["feature-branch_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["feature-branch"] as rule

following(revision) := {"sources": [{
	"owner": given.subject("Application", "web"),
	"revision": {"at": "revision", "state": "known", "text": revision},
}]}

test_a_feature_branch_is_reported if {
	case := following("feat/new-cluster")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_release_branch_is_quiet if {
	case := following("release/1.4")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_an_environments_branch_is_quiet if {
	case := following("testing")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
