# METADATA
# title: A patch matches nothing
# description: >-
#   kustomize ignores a patch whose target selects no object, without a word. The overlay builds, and ships what the
#   patch was meant to change. A target without a plain name, or in a shared component, can be idle on purpose.
#   A patch that never matched is reported again when a change edits it, since that edit does nothing.
# custom:
#   plans: false
#   severity: warning
#   fix: Correct the target, or remove the patch.
package planreview.rules.ref["patch-target"]

import data.planreview.lib.text

findings contains {
	"at": entry.at,
	"severity": text.choose(entry.broad, "note", "warning"),
	"title": sprintf("The patch for %s matches nothing", [text.code(entry.selects)]),
	"detail": text.sentences([
		"kustomize skips it in silence.",
		text.choose(entry.nearest == "", "", sprintf("The overlay has %s.", [text.code(entry.nearest)])),
	]),
} if {
	some entry in input.kustomize
	entry.field == "patches"
	entry.status == "absent"
}

findings contains {
	"at": entry.at,
	"key": "edited",
	"title": sprintf("The edited patch for %s matches nothing", [text.code(entry.selects)]),
	"detail": "It matched nothing before either, so the edit changes nothing that is deployed.",
} if {
	some entry in input.kustomize
	entry.edited
	entry.status == "absent"
	not entry.broad
}
