# METADATA
# title: A version label lags its image
# description: Dashboards and alerts read app.kubernetes.io/version, and go on showing the old release.
# custom:
#   severity: note
#   fix: Bump the label with the image.
package planreview.rules.image["version-label"]

import data.planreview.lib.text

findings contains {
	"at": thing.at,
	"path": ["metadata", "labels", "app.kubernetes.io/version"],
	"key": change.after.image.tag,
	"title": sprintf("%s is still labelled %s", [text.subject(thing), text.code(version)]),
	"detail": sprintf("Its image moves to %s.", [text.code(change.after.image.tag)]),
} if {
	some change in input.changes.containers
	not change.bump in {"", "added", "removed", "digest"}
	change.before.image.tag != change.after.image.tag

	some i, version in object.get(versions, change.workload.name, {})
	trim_prefix(version, "v") == trim_prefix(change.before.image.tag, "v")
	thing := input.objects[i]
}

versions[thing.name][i] := version if {
	some i, thing in input.objects
	version := thing.body.metadata.labels["app.kubernetes.io/version"]
	is_string(version)
}
