# METADATA
# title: A resource changes its address without a `moved` block
# description: >-
#   Terraform knows a resource by its address. When a resource or module is renamed, moves into another module, or
#   starts or stops using `for_each`, Terraform destroys it and creates it anew.
# custom:
#   severity: warning
#   fix: Add a `moved` block.
package planreview.rules.breaking.address

import data.planreview.lib.modules
import data.planreview.lib.text

changes := input.changes.terraform.addresses

findings contains object.union(finding, {"snippet": snippet}) if {
	some finding in modules.grouped([item(change) | some change in changes], "%d addresses change without `moved` blocks")
	snippet := concat("\n\n", [moved(change) | some change in array.slice(changes, 0, 20)])
}

item(change) := {
	"at": change.at,
	"name": change.from,
	"severity": "warning",
	"title": sprintf("%s changes its address without a `moved` block", [text.code(change.from)]),
	"detail": sprintf("Terraform destroys %s and creates %s.", [
		text.code(keyed(change, "from", change.repeat_before)),
		text.code(keyed(change, "to", change.repeat_after)),
	]),
}

moved(change) := sprintf("moved {\n  from = %s\n  to   = %s\n}", [
	keyed(change, "from", change.repeat_before),
	keyed(change, "to", change.repeat_after),
])

keyed(change, side, repeat) := change[side] if {
	change.repeat_before == change.repeat_after
} else := concat("", [change[side], {"": "", "count": "[0]", "for_each": `["KEY"]`}[repeat]])
