# METADATA
# title: Nothing sets a Flux variable
# description: >-
#   Flux replaces a `${NAME}` that has no value and no default with nothing, and leaves it as it is when it has no
#   variables at all. It is reported when every source of variables is in git, or when the change takes away the one
#   that set it, or when nothing in git sets it and a script in the same object reads it as `$NAME`.
#   An expression that Flux cannot parse fails the whole Kustomization.
# custom:
#   plans: false
#   severity: warning
#   fix: Set the variable, give it a default, or write `$${NAME}` for text that is not meant for Flux.
package planreview.rules.ref.substitution

import data.planreview.lib.text

findings contains {
	"at": use.at,
	"key": use.name,
	"near": [use.name],
	"group": use.name,
	"title": title(use),
	"detail": detail(use),
	"related": [{"at": input.gitops.deployer.at, "path": ["spec"], "message": "This deploys it.", "context": use.lost == false}],
} if {
	some use in input.gitops.substitutions
	true in {use.status == "absent", use.lost}
	not use.habitual
}

findings contains {
	"at": use.at,
	"key": use.name,
	"near": [use.name],
	"group": use.name,
	"title": sprintf("Flux fills in %s, which seems meant for the process", [text.code(use.name)]),
	"detail": sprintf("Nothing in git sets it, and %s elsewhere leaves it to a shell.", [text.subject(use.from)]),
} if {
	some use in input.gitops.substitutions
	use.for_process
	not use.lost
}

title(use) := sprintf("Flux cannot parse a %s in %s", [text.code("${…}"), text.subject(use.from)]) if {
	use.name == ""
} else := sprintf("%s %s %s", [
	text.subject(input.gitops.deployer),
	text.choose(use.lost, "no longer sets", "does not set"),
	text.code(use.name),
])

detail(use) := "The Kustomization fails, and applies nothing." if {
	use.name == ""
} else := sprintf("%s gets the expression as plain text.", [text.subject(use.from)]) if {
	not input.gitops.deployer.substitutes
} else := text.sentences([
	sprintf("%s gets nothing in its place.", [text.subject(use.from)]),
	text.choose(use.nearest == "", "", sprintf("It sets %s.", [text.code(use.nearest)])),
])
