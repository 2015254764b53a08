package planreview.rules.breaking["variable-narrowed_test"]

import data.planreview.rules.breaking["variable-narrowed"] as rule

severities(loose) := found if {
	variable := {"at": "type", "name": "zone", "reason": "takes less", "loose": loose, "setters": []}
	found := {f.severity | some f in rule.findings} with input.changes.terraform.narrowed_variables as [variable]
}

test_a_stricter_type_is_a_warning if severities(false) == {"warning"}

test_a_first_simple_type_is_a_note if severities(true) == {"note"}

test_a_new_attribute_is_a_note_where_only_files_of_values_set_it if {
	every form, severity in {"tfvars": "note", "terragrunt": "warning"} {
		setter := {"at": "entry", "form": form}
		variable := {"at": "type", "name": "zone", "reason": "needs more", "way": "requires_attribute", "setters": [setter]}
		found := {f.severity | some f in rule.findings} with input.changes.terraform.narrowed_variables as [variable]
		found == {severity}
	}
}
