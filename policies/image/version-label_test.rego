package planreview.rules.image["version-label_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.image["version-label"] as rule

labelled(version) := object.union(
	given.containers({"image": given.image("1.4")}, {"image": given.image("1.5")}, "minor"),
	{"objects": [given.thing("v1", "Service", {"metadata": {"labels": {"app.kubernetes.io/version": version}}})]},
)

test_the_old_version_is_noted if {
	case := labelled("1.4")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_the_new_version_is_quiet if {
	case := labelled("1.5")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
