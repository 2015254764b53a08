package planreview.rules.image.invalid_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.image.invalid as rule

container(reference) := {"image": {"at": "image", "state": "known", "text": reference}}

alarms(before, after) := count(findings) if {
	case := given.containers(before, container(after), "other")
	findings := rule.findings with input as case
}

test_malformed_references_are_reported if {
	every reference in ["web::1", "web:1:2", "shop/web:example.com/shop/web:1", "web:"] {
		alarms(container("web:1"), reference) == 1
	}
}

test_ports_digests_and_placeholders_are_not if {
	every reference in ["example.com:5000/web:1", "web:1@sha256:ab", "ko://example.com/web", "HOST:PORT/web:1", "a:b@c/d"] {
		alarms(container("web:1"), reference) == 0
	}
}

test_a_new_container_may_lack_its_tag if alarms(null, "web:") == 0
