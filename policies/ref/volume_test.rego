package planreview.rules.ref.volume_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref.volume as rule

faulty(tool) := {"faults": [{
	"at": "mount", "tool": tool, "subject": "Pod `web`",
	"cause": "Why.", "fix": "", "causes": [],
}]}

test_its_own_fault_is_reported if {
	case := faulty("volume")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_another_fault_is_not if {
	case := faulty("kubernetes")
	findings := rule.findings with input as case
	given.severities(findings) == []
}
