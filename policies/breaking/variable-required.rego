# METADATA
# title: A variable becomes required
# description: A new variable without a default, or one that loses its default, stops every caller that does not set it.
# custom:
#   severity: warning
#   fix: Give it a default that keeps today's behaviour, or set it everywhere.
package planreview.rules.breaking["variable-required"]

import data.planreview.lib.modules
import data.planreview.lib.text

findings := modules.grouped(
	[item(variable) | some variable in input.changes.terraform.required_variables; not supplied(variable)],
	"%d variables become required",
)

item(variable) := {
	"at": variable.at,
	"name": variable.name,
	"severity": "warning",
	"title": sprintf(
		text.choose(variable.new, "The new variable %s is required", "The variable %s loses its default"),
		[text.code(variable.name)],
	),
	"detail": detail(variable),
}

supplied(variable) if {
	some setter in variable.setters
	setter.form != "tfvars"
}

supplied(variable) if {
	count(variable.setters) > 0
	count(variable.unset_in) == 0
}

detail(variable) := sprintf("Calls that leave out %s fail.", [text.code(variable.name)]) if {
	modules.published
} else := sprintf("Nothing in %s sets %s, so a plan there fails or prompts.", [
	text.codes(variable.unset_in),
	text.code(variable.name),
]) if {
	count(variable.unset_in) > 0
} else := sprintf("Nothing in the repository sets %s, so a plan fails or prompts.", [text.code(variable.name)])
