package planreview.rules.ops["lost-probe_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["lost-probe"] as rule

losing(kind) := given.containers({"probes": [{"kind": kind}]}, {"at": "container", "probes": []}, "")

served := {"links": {"selectors": [{"from": {"kind": "Service"}, "matches": [given.subject("Deployment", "web")]}]}}

test_readiness_behind_a_service_is_a_warning if {
	case := object.union(losing("readiness"), served)
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_liveness_is_a_note if {
	case := object.union(losing("liveness"), served)
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}

test_a_workload_without_traffic_is_a_note if {
	case := losing("readiness")
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}
