# METADATA
# title: A name is nearly one that the repository knows
# description: >-
#   A change newly names a storage, ingress, gateway or priority class, an issuer, a secret store, an Argo CD project, a
#   label or a Nomad service. Nothing in the repository defines that name or used it before, and a like one exists.
#   Names in a chart's values count too.
# custom:
#   plans: false
#   severity: warning
#   fix: Correct the name. If something else creates it, there is nothing to do.
package planreview.rules.ref["near-twin"]

import data.planreview.lib.siblings
import data.planreview.lib.text

findings contains {
	"at": use.at,
	"title": sprintf("Nothing here defines the %s %s", [use.kind, text.code(use.name)]),
	"detail": sprintf("%s %s %s.", [
		text.code(use.twin.file),
		text.choose(use.defined, "defines", "and others use"),
		text.code(use.twin.name),
	]),
	"replace": [use.name, use.twin.name],
	"related": siblings.evidence([use.twin], "This may be what was meant."),
} if {
	some use in input.changes.slips.twins
}
