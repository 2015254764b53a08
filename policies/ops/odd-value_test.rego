package planreview.rules.ops["odd-value_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["odd-value"] as rule

test_the_siblings_are_shown_and_counted if {
	some finding in rule.findings with input as given.odd("misshapen", "url")
	finding.title == "`new` in `host` is unlike its siblings, which are all URLs"
	finding.detail == "Compare `old` in `prod.yaml` and 4 more."
}

test_a_borrowed_name_is_left_to_its_own_rule if {
	findings := rule.findings with input as given.odd("borrowed", "east")
	given.severities(findings) == []
}
