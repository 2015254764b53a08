package planreview.rules.ops["missing-limits_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["missing-limits"] as rule

unlimited := {"at": "container", "role": "main", "has_memory_limit": false}

test_a_new_container_is_noted if {
	case := given.containers(null, unlimited, "added")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_an_old_one_is_quiet if {
	case := given.containers(unlimited, unlimited, "")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
