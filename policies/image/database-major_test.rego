package planreview.rules.image["database-major_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.image["database-major"] as rule

test_a_skipped_series_is_named if {
	upgrade := {
		"at": "image", "workload": given.subject("StatefulSet", "db"), "mount": "/data/db",
		"product": "MongoDB", "from": "6.0", "to": "8.0", "next": "7.0",
	}
	some finding in rule.findings with input as {"changes": {"databases": [upgrade]}}
	finding.detail == "StatefulSet `db` keeps the volume at `/data/db`. It has to run 7.0 first."
}
