# METADATA
# title: Two Nomad ports claim the same static number
# description: >-
#   Nomad rejects a group that reserves one static port twice. Two groups that reserve it cannot share a node, which is
#   a warning when they must: one is a system job without constraints, or both are pinned to the same node.
# custom:
#   severity: error
#   fix: Give one of them another number, or make it dynamic.
package planreview.rules.port.static

import data.planreview.lib.text

findings contains {
	"at": clash.port.static.at,
	"key": clash.other.label,
	"severity": text.choose(clash.other_group == null, "error", "warning"),
	"title": sprintf("%s claims static port %d, which is taken", [text.subject(group), clash.port.static.number]),
	"detail": text.sentences([detail(clash), text.variant(group)]),
	"related": [{"at": clash.other.static.at, "message": sprintf("%s has it too.", [text.code(clash.other.label)])}],
} if {
	some group in input.nomad_groups
	some clash in group.clashes
}

detail(clash) := sprintf("%s and %s both reserve it, so Nomad rejects the job.", [
	text.code(clash.other.label),
	text.code(clash.port.label),
]) if {
	clash.other_group == null
} else := text.sentences([
	sprintf("%s reserves it too.", [text.subject(clash.other_group)]),
	"They must share a node, so only one of them can be placed.",
])
