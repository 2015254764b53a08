package planreview.rules.breaking["immutable-field_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.breaking["immutable-field"] as rule

updating(kind, before, after) := {"changes": {"objects": [{
	"action": "update",
	"before": given.thing("apps/v1", kind, before),
	"after": given.thing("apps/v1", kind, after),
}]}}

selecting(app) := {"spec": {"selector": {"matchLabels": {"app": app}}}}

sized(storage) := {"spec": {"resources": {"requests": {"storage": storage}}}}

test_a_new_selector_is_an_error if {
	case := updating("Deployment", selecting("a"), selecting("b"))
	findings := rule.findings with input as case
	given.severities(findings) == ["error"]
}

test_a_services_selector_may_change if {
	case := updating("Service", selecting("a"), selecting("b"))
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_a_claim_cannot_shrink if {
	case := updating("PersistentVolumeClaim", sized("1Gi"), sized("900Mi"))
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_a_claim_can_grow if {
	case := updating("PersistentVolumeClaim", sized("900Mi"), sized("1Gi"))
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_a_default_written_out_is_quiet if {
	case := updating("Secret", {}, {"type": "Opaque"})
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_a_job_that_cleans_up_is_quiet if {
	case := updating("Job", {}, {"spec": {"template": 2, "ttlSecondsAfterFinished": 60}})
	findings := rule.findings with input as case
	given.severities(findings) == []
}
