# METADATA
# title: A Nomad template of variables lacks `env = true`
# description: >-
#   Nomad writes the file, and nothing in the task names it, so the variables never reach the process. The evidence is
#   that it had `env = true`, that another task has it for the same file, or that it holds only KEY=value lines.
# custom:
#   plans: false
#   severity: warning
#   fix: Add `env = true`.
package planreview.rules.ref["env-template"]

import data.planreview.lib.text

findings contains {
	"at": idle.at,
	"title": sprintf("%s does not reach the environment of %s", [text.code(idle.destination), text.code(idle.task)]),
	"detail": text.sentences([
		sprintf("%s ✗ this one has no `env = true`, and nothing in the task names its file.", [evidence(idle)]),
		text.variant(group),
	]),
} if {
	some group in input.nomad_groups
	some idle in group.idle_templates
}

evidence(idle) := sprintf("Task %s loads the same template into its environment", [text.code(idle.twin)]) if {
	idle.twin != ""
} else := "The template filled the environment before this change" if {
	idle.agreed
} else := "A template of `KEY=value` lines is for the environment" if {
	idle.assigns
}
