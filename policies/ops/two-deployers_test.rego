package planreview.rules.ops["two-deployers_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["two-deployers"] as rule

test_both_deployers_are_named if {
	contest := {
		"object": given.subject("ConfigMap", "settings"), "theirs": given.subject("ConfigMap", "settings"),
		"deployer": given.subject("Kustomization", "mail"), "rival": given.subject("Kustomization", "web"),
	}
	some finding in rule.findings with input as {"changes": {"contests": [contest]}}
	finding.title == "ConfigMap `settings` is also applied by Kustomization `web`"
}
