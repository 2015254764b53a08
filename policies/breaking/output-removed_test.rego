package planreview.rules.breaking["output-removed_test"]

import data.planreview.rules.breaking["output-removed"] as rule

test_a_rename_names_the_new_output if {
	output := {"before": {"at": "old", "name": "url"}, "renamed": "address", "outlived": true, "readers": []}
	some finding in rule.findings with input.changes.terraform.removed_outputs as [output]
	finding.title == "The output `url` is renamed to `address`"
}

test_an_output_that_goes_with_its_resource_is_a_note if {
	output := {"before": {"at": "old", "name": "url"}, "renamed": "", "outlived": false, "readers": []}
	some finding in rule.findings with input.changes.terraform.removed_outputs as [output]
	finding.severity == "note"
}
