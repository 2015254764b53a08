package planreview.rules.ref["near-twin_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref["near-twin"] as rule

test_the_twin_and_its_file_are_named if {
	twin := object.union(given.written("fast"), {"name": "fast"})
	use := {"at": "use", "kind": "StorageClass", "name": "fsat", "twin": twin, "defined": true}
	some finding in rule.findings with input as {"changes": {"slips": {"twins": [use]}}}
	finding.detail == "`prod.yaml` defines `fast`."
}
