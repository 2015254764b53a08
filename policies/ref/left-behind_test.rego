package planreview.rules.ref["left-behind_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref["left-behind"] as rule

test_the_files_that_keep_the_name_are_listed if {
	rename := {"at": "name", "kind": "bucket", "name": "new", "old": "old", "uses": [given.written("old")]}
	some finding in rule.findings with input as {"changes": {"slips": {"renames": [rename]}}}
	finding.detail == "It is now `new`. The old name remains in `prod.yaml`."
}
