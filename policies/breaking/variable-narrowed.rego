# METADATA
# title: A variable accepts less
# description: >-
#   Its new type or validation rejects a value that the old one accepted, or its type drops an attribute in silence.
#   Types are compared by Terraform's own conversion rules, and validations by finding such a value.
# custom:
#   plans: false
#   severity: warning
#   fix: Accept the old values too, for example with `optional()`, or tell callers what to change.
package planreview.rules.breaking["variable-narrowed"]

import data.planreview.lib.modules
import data.planreview.lib.text

findings := modules.grouped(
	[item(variable) | some variable in input.changes.terraform.narrowed_variables; not call_tells(variable)],
	"%d variables accept less",
)

item(variable) := {
	"at": variable.at,
	"name": variable.name,
	"severity": severity(variable),
	"title": sprintf("The variable %s accepts less", [text.code(variable.name)]),
	"detail": sprintf("%s %s.", [text.code(variable.name), variable.reason]),
	"related": modules.evidence(variable.setters, "This sets it."),
}

call_tells(variable) if {
	some call in input.terraform.broken_calls
	call.module == input.target.path
	call.name == variable.name
}

call_tells(variable) if {
	variable.way == "drops_attribute"
	some call in input.terraform.broken_calls
	[call.module, call.problem] == [input.target.path, "dropped"]
	call.before != null
	startswith(call.name, concat("", [variable.name, "."]))
}

# Values in .tfvars files are checked against the new type, so they need no warning.
severity(variable) := "note" if {
	variable.loose
} else := "note" if {
	{setter.form | some setter in variable.setters} == {"tfvars"}
	variable.way in {"retyped", "requires_attribute", "drops_attribute"}
} else := "warning"
