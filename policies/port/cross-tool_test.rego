package planreview.rules.port["cross-tool_test"]

import data.planreview.rules.port["cross-tool"] as rule

test_a_port_that_is_gone_points_at_the_base if {
	before := {"at": "old", "owner": "Service `web`", "platform": "kubernetes", "number": 30080}
	crossing := {"at": "port", "owner": "a.b", "firewall": false, "port": 30080, "before": before, "after": null}
	some finding in rule.findings with input.changes.terraform.crossings as [crossing]
	finding.related[0].at == "old"
	endswith(finding.detail, "Service `web` no longer opens it.")
}
