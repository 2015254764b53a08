# METADATA
# title: A value breaks a limit of its cloud
# description: >-
#   A name is too long or holds a character that its type does not take, a Fargate task has a size that does not
#   exist, an ICMP type is a port, or a version has the wrong form. It is a warning when the value rests on a root's
#   default, the instance may not exist, or a remote module gets it.
# custom:
#   plans: false
#   severity: error
#   fix: Change the value.
package planreview.rules.build["cloud-limit"]

import data.planreview.lib.text

findings contains {
	"at": breach.at,
	"severity": text.choose(breach.certain, "error", "warning"),
	"title": sprintf("%s has an invalid %s", [text.code(breach.address), text.code(breach.argument)]),
	"detail": sprintf("It is %s ✗ %sit must %s.", [text.code(breach.value), premises(breach.given), breach.must]),
	"related": [{"at": given.at, "message": "The limit follows from this."} | some given in breach.given],
} if {
	some breach in input.terraform.breaches
}

premises([]) := ""

premises(facts) := sprintf("with %s ", [text.series(phrases)]) if {
	count(facts) > 0
	phrases := [text.code(sprintf("%s = %s", [given.name, given.value])) | some given in facts]
}
