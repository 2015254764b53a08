package planreview.rules.ref["source-kind_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref["source-kind"] as rule

test_a_chart_of_a_git_repository_is_reported if {
	source := object.union(given.written("url"), {"asks_for_chart": true, "siblings": [given.written("url")]})
	some finding in rule.findings with input as {"changes": {"slips": {"sources": [source]}}}
	finding.title == "`url` is a git repository, and has no `chart`"
}
