package planreview.rules.ops["mixed-environment_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ops["mixed-environment"] as rule

setting(name, value) := {
	"target": {"path": "overlays/dev"},
	"objects": [given.thing("v1", "ConfigMap", {"data": {name: value}})],
}

test_prod_in_dev_is_noted if {
	case := setting("DB_HOST", "db.prod.example.com")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_its_own_name_is_quiet if {
	case := setting("APP_ENV", "development")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_a_frameworks_mode_is_quiet if {
	case := setting("NODE_ENV", "production")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_a_name_borrowed_from_a_sibling_is_a_warning if {
	findings := rule.findings with input as given.odd("borrowed", "east")
	given.severities(findings) == ["warning"]
}
