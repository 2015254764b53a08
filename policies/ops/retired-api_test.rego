package planreview.rules.ops["retired-api_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["retired-api"] as rule

test_a_retired_version_is_a_warning if {
	case := {"objects": [given.thing("batch/v1beta1", "CronJob", {})]}
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_another_kind_of_that_version_is_quiet if {
	case := {"objects": [given.thing("networking.k8s.io/v1beta1", "ServiceCIDR", {})]}
	findings := rule.findings with input as case
	given.severities(findings) == []
}
