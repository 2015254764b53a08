# METADATA
# title: An image override deploys nothing
# description: >-
#   An entry of images changes only the containers whose image has exactly its name at that layer. When none has, the new
#   tag or registry is never deployed, although the change looks like a release.
# custom:
#   severity: warning
#   fix: Use the name that the workload's image has in the base, or remove the entry.
package planreview.rules.image["no-effect"]

import data.planreview.lib.text

findings contains {
	"at": entry.at,
	"key": entry.sets,
	"severity": text.choose(entry.broad, "note", "warning"),
	"title": sprintf("The override %s deploys nothing", [text.code(regex.replace(entry.sets, `^.*/`, ""))]),
	"detail": text.sentences([
		sprintf("No container of the overlay has an image named %s.", [text.code(entry.selects)]),
		text.choose(entry.nearest == "", "", sprintf("One has %s.", [text.code(entry.nearest)])),
	]),
} if {
	some entry in input.kustomize
	entry.field == "images"
	entry.status == "absent"
}

findings contains {
	"at": bump.written.at,
	"key": bump.written.tag,
	"title": sprintf("The tag %s of %s deploys nothing", [text.code(bump.written.tag), text.subject(bump.workload)]),
	"detail": "Every overlay that builds it sets a tag of its own.",
	"fix": "Bump the tag in the overlays.",
	"related": [{"at": bump.runs.at, "message": "This overrides it.", "context": true}],
} if {
	some bump in input.changes.overridden
	regex.match(`[0-9]`, bump.written.tag)
}

findings contains {
	"at": change.after.image.at,
	"key": change.after.image.tag,
	"title": sprintf("The tag %s of %s deploys nothing", [text.code(change.after.image.tag), text.subject(change.workload)]),
	"detail": "Its digest stays the same, and a digest decides what is pulled.",
	"fix": "Change the digest too, or remove it.",
} if {
	some change in input.changes.containers
	change.bump in {"major", "minor", "patch"}
	change.after.image.digest != ""
	change.after.image.digest == change.before.image.digest
}
