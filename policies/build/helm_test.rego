package planreview.rules.build.helm_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.build.helm as rule

faulty(tool) := {
	"target": {"path": "charts/web"},
	"faults": [{"at": "x", "tool": tool, "subject": "Pod `web`", "cause": "Why.", "fix": "", "related": [], "causes": []}],
}

test_its_own_fault_is_reported if {
	case := faulty("helm")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_another_tools_fault_is_not if {
	case := faulty("yaml")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_a_doubtful_fault_is_a_warning if {
	case := json.patch(faulty("helm"), [{"op": "add", "path": "/faults/0/doubtful", "value": true}])
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}
