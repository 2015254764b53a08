package planreview.rules.port.localhost_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.port.localhost as rule

job(owner, privileges_before) := case if {
	loopback := {"at": "arg", "task": "task", "task_name": "web", "via": "", "port": 81, "owner": owner, "isolation": "x"}
	change := given.containers({"privileges": privileges_before}, {"at": "task", "privileges": []}, "")
	case := object.union(given.group({"loopbacks": [loopback]}), change)
}

test_a_port_that_something_else_has_is_reported if {
	case := job("task `cache`", [])
	findings := rule.findings with input as case
	count(findings) == 1
}

test_any_port_is_reported_when_the_task_leaves_the_node if {
	case := job("", [{"name": "hostNetwork"}])
	findings := rule.findings with input as case
	count(findings) == 1
}

test_a_port_that_may_be_its_own_is_quiet if {
	case := job("", [])
	findings := rule.findings with input as case
	count(findings) == 0
}
