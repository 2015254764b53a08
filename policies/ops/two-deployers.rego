# METADATA
# title: Two deployers apply one object
# description: >-
#   A Flux or Argo CD object starts to apply an object that another already applies to the same cluster. Each sync then
#   undoes the other's, and when either drops the object, it is deleted for both. Namespaces, definitions and Flux sources
#   are often shared, and are left out.
# custom:
#   plans: false
#   severity: warning
#   fix: Give the object a name of its own, or leave it to one deployer.
package planreview.rules.ops["two-deployers"]

import data.planreview.lib.text

findings contains {
	"at": contest.object.at,
	"path": ["metadata", "name"],
	"group": contest.rival.name,
	"title": sprintf("%s is also applied by %s", [text.subject(contest.object), text.subject(contest.rival)]),
	"detail": sprintf("%s now applies it to the same cluster.", [text.subject(contest.deployer)]),
	"related": [{"at": contest.theirs.at, "message": "This is the other.", "context": true}],
} if {
	some contest in input.changes.contests
}
