# METADATA
# title: An Application mistakes the kind of its repository
# description: >-
#   An Argo CD source with a `path` is cloned with git, and one with a `chart` is looked up in a Helm repository's index.
#   A new source asks an address for one, where every other source in the repository asks it for the other.
# custom:
#   plans: false
#   severity: warning
#   fix: Use the address of the git repository with `path`, and that of the Helm repository with `chart`.
package planreview.rules.ref["source-kind"]

import data.planreview.lib.siblings
import data.planreview.lib.text

findings contains {
	"at": source.at,
	"title": sprintf("%s is %s", [
		text.code(source.text),
		text.choose(source.asks_for_chart, "a git repository, and has no `chart`", "a Helm repository, and has no `path`"),
	]),
	"detail": sprintf("It is used as one in %s.", [text.codes({other.file | some other in source.siblings})]),
	"related": siblings.evidence(source.siblings, "This uses the same address."),
} if {
	some source in input.changes.slips.sources
}
