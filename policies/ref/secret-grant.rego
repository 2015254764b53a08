# METADATA
# title: An ECS task needs a secret that its execution role cannot read
# description: >-
#   The apply passes, and no task starts. It is reported when the root holds all of the role's policies, and they list
#   another secret of the same task by name.
# custom:
#   plans: false
#   severity: warning
#   fix: Add the secret to the role's policy.
package planreview.rules.ref["secret-grant"]

import data.planreview.lib.text

findings contains {
	"at": denied.at,
	"near": [denied.name],
	"group": denied.role,
	"title": sprintf("The execution role cannot read the secret %s", [text.code(denied.name)]),
	"detail": sprintf("The policies of %s list the secret behind %s ✗ none allows %s on this one.", [
		text.code(denied.role),
		text.code(denied.granted),
		text.code(denied.action),
	]),
	"related": [{"at": denied.grant, "message": "The role's secrets are listed here."}],
} if {
	some denied in input.terraform.denied_secrets
}
