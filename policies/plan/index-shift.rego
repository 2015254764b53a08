# METADATA
# title: The instances of a `count` shift
# description: >-
#   With `count`, an instance is known by its position. When an element is added to or removed from the middle of a
#   list, every later instance takes on its neighbour's values, and is changed or replaced although nobody touched it.
# custom:
#   severity: warning
#   fix: Add `moved` blocks that follow the shift, or change only the end of the list. `for_each` avoids it for good.
package planreview.rules.plan["index-shift"]

import data.planreview.lib.text

findings contains finding if {
	some shift in input.plan.shifts

	finding := {
		"at": shift.at,
		"title": sprintf("The instances of %s shift to other indexes", [text.code(shift.block)]),
		"detail": sprintf("%s takes over the %s of %s. The shift %s.", [
			text.code(shift.taker),
			text.code(shift.attribute),
			text.code(shift.giver),
			text.series([sprintf("%s %d", effect) |
				some effect in [["replaces", shift.replaced], ["updates", shift.updated]]
				effect[1] > 0
			]),
		]),
	}
}
