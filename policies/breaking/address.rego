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

findings := {object.union(finding, {"snippet": concat("\n\n", [moved(c) | some c in array.slice(changes, 0, 20)])}) |
	some finding in modules.grouped(
		[item(change) | some change in changes],
		"%d addresses change without `moved` blocks",
	)
}

item(change) := {
	"at": change.at,
	"name": change.from,
	"severity": "warning",
	"title": sprintf("%s changes its address without a `moved` block", [text.code(change.from)]),
	"detail": sprintf("Terraform destroys %s and creates %s.", [
		text.code(address(change, "from", change.repeat_before)),
		text.code(address(change, "to", change.repeat_after)),
	]),
}

moved(change) := sprintf("moved {\n  from = %s\n  to   = %s\n}", [
	address(change, "from", change.repeat_before),
	address(change, "to", change.repeat_after),
])

address(change, side, repeat) := change[side] if {
	change.repeat_before == change.repeat_after
} else := concat("", [change[side], {"": "", "count": "[0]", "for_each": `["KEY"]`}[repeat]])
