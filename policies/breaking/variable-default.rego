# METADATA
# title: A default changes
# description: >-
#   Every caller of a published module that relies on the default gets the new value on its next apply. In a root,
#   changing a default is how a setting is changed, so it is only a note. A new digest for the same image tag passes.
# custom:
#   plans: false
#   severity: warning
#   fix: Release it as a breaking change, or keep the old default.
package planreview.rules.breaking["variable-default"]

import data.planreview.lib.modules
import data.planreview.lib.text

findings contains object.union(finding, advice) if {
	some finding in modules.grouped([item(change) | some change in input.changes.terraform.defaults], "%d defaults change")
}

default advice := {"fix": "Check that this is meant for every environment that does not set it."}

advice := {} if modules.published

item(change) := {
	"at": change.at,
	"name": change.name,
	"severity": text.choose(input.terraform.role == "published", "warning", "note"),
	"title": sprintf("The default of %s changes", [text.code(change.name)]),
	"detail": sprintf("Whoever does not set %s gets %s.", [text.code(change.name), values(change)]),
}

values(change) := sprintf("%s instead of %s", [text.code(change.to), text.code(change.from)]) if {
	change.to != ""
} else := "a different value"
