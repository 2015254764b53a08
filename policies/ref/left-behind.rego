# METADATA
# title: A renamed thing is still used by its old name
# description: >-
#   A change renames a class, an issuer, a secret store, an Argo CD project, a routed host, a Service, a ServiceAccount,
#   a pod's label, a Nomad service, an IAM role or a bucket. Nothing defines the old name any more, and a URL,
#   a selector, a policy, a chart's values or another tool's files still use it.
# custom:
#   plans: false
#   severity: warning
#   fix: Rename the uses too, or keep the old name until they have moved.
package planreview.rules.ref["left-behind"]

import data.planreview.lib.siblings
import data.planreview.lib.text

findings contains {
	"at": rename.at,
	"key": rename.old,
	"title": sprintf("The %s %s is renamed, and its old name is still in use", [rename.kind, text.code(rename.old)]),
	"detail": sprintf("It is now %s. The old name remains in %s.", [
		text.code(rename.name),
		text.codes({use.file | some use in rename.uses}),
	]),
	"related": siblings.evidence(rename.uses, "This uses the old name."),
} if {
	some rename in input.changes.slips.renames
}
