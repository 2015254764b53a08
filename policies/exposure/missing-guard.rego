# METADATA
# title: A new resource lacks a protection that its neighbours have
# description: >-
#   At least three older resources of the same type and module all have a security policy, a web ACL, encryption or a
#   permissions boundary, and the new one does not mention it.
# custom:
#   plans: false
#   severity: warning
#   fix: Set it as the others do, or waive this finding with the reason.
package planreview.rules.exposure["missing-guard"]

import data.planreview.lib.text

findings contains {
	"at": bare.at,
	"key": bare.argument,
	"title": sprintf("%s has no %s, unlike its neighbours", [text.code(bare.address), text.code(bare.argument)]),
	"detail": sprintf("All %d like it in this module have one: %s.", [count(bare.neighbours), text.codes(bare.neighbours)]),
	"related": [{"at": bare.example, "message": "A neighbour sets it here.", "context": true}],
} if {
	some bare in input.terraform.unguarded
}
