# METADATA
# title: An image has a floating tag
# description: >-
#   With latest, a branch name or no tag, each node runs whatever it pulled last, and reverting the commit brings nothing
#   back. Losing a pinned version is a warning, and a new container that floats is a note.
# custom:
#   severity: warning
#   fix: Pin a version or a digest.
package planreview.rules.image["floating-tag"]

import data.planreview.lib.text

# A version is known even where the registry before it is not.
versioned(image) if image.state == "known"

versioned(image) if {
	image.state == "unknown"
	regex.match(`^\w[\w.:-]*$`, concat("", [image.tag, image.digest]))
}

floats(image) if {
	versioned(image)
	image.digest == ""
	image.tag in {"", "latest", "main", "master", "develop", "dev", "edge", "nightly", "stable"}
}

name(image) := text.code(trim_prefix(image.repository, "«unknown»/"))

tag(image) := text.choose(image.tag == "", "latest", image.tag)

findings contains {
	"at": change.after.image.at,
	"title": sprintf("%s is no longer pinned", [name(change.after.image)]),
	"detail": sprintf("%s becomes %s, which can change without a commit.", [
		text.code(text.choose(change.before.image.tag == "", "a digest", change.before.image.tag)),
		text.code(tag(change.after.image)),
	]),
} if {
	some change in input.changes.containers
	floats(change.after.image)
	versioned(change.before.image)
	not floats(change.before.image)
}

findings contains {
	"at": change.after.image.at,
	"severity": "note",
	"title": sprintf("%s floats on %s", [name(change.after.image), text.code(tag(change.after.image))]),
} if {
	some change in input.changes.containers
	change.before == null
	floats(change.after.image)
}
