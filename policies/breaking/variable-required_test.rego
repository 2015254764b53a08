package planreview.rules.breaking["variable-required_test"]

import data.planreview.rules.breaking["variable-required"] as rule

details(setters, unset_in) := found if {
	variable := {"at": "new", "name": "zone", "cause": "new", "setters": setters, "unset_in": unset_in}
	found := [f.detail | some f in rule.findings] with input.changes.terraform.required_variables as [variable]
}

test_a_script_supplies_every_environment if details([{"form": "script"}], ["prod.tfvars"]) == []

test_a_forgotten_environment_is_named if contains(details([{"form": "tfvars"}], ["prod.tfvars"])[0], "`prod.tfvars`")
