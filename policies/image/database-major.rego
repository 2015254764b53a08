# METADATA
# title: A database gets a version that cannot read its data
# description: >-
#   PostgreSQL reads only the data folder of its own major version. MongoDB, MySQL and Elasticsearch upgrade theirs, but
#   only from the series just before. The image makes a greater step, and its Kubernetes or Nomad volume stays the same.
# custom:
#   plans: false
#   severity: warning
#   fix: Migrate the data first, or restore a dump into a new volume.
package planreview.rules.image["database-major"]

import data.planreview.lib.text

findings contains {
	"at": upgrade.at,
	"title": sprintf("%s %s cannot start on the data of %s", [upgrade.product, upgrade.to, upgrade.from]),
	"detail": text.sentences([
		sprintf("%s keeps the volume at %s.", [text.subject(upgrade.workload), text.code(upgrade.mount)]),
		text.choose(upgrade.next == "", "", sprintf("It has to run %s first.", [upgrade.next])),
	]),
} if {
	some upgrade in input.changes.databases
}
