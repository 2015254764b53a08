# METADATA
# description: Helpers for the wording of findings.
package planreview.lib.text

# code marks a name or value from the repository, which every output then keeps as plain text.
code(value) := concat("", ["`", replace(sprintf("%v", [value]), "`", "'"), "`"])

# subject names an object or workload, as in Deployment `web`.
subject(thing) := sprintf("%s %s", [thing.kind, code(thing.name)])

# series joins phrases as a sentence would.
series(phrases) := concat("", phrases) if {
	count(phrases) < 2
} else := concat(" and ", [concat(", ", array.slice(phrases, 0, count(phrases) - 1)), phrases[count(phrases) - 1]])

# codes lists values in order, and counts those past the eighth.
codes(values) := series([code(value) | some value in sort(values)]) if {
	count(values) <= 8
} else := sprintf("%s and %d more", [
	concat(", ", [code(value) | some value in array.slice(sort(values), 0, 8)]),
	count(values) - 8,
])

# sentences joins the parts that are not empty.
sentences(parts) := concat(" ", [part | some part in parts; part != ""])

# variant says under which settings a workload has a fault. It is empty for the defaults.
variant(workload) := sprintf("This happens when %s.", [workload.variant]) if {
	workload.variant != ""
} else := ""

# choose is a conditional expression.
choose(true, yes, _) := yes

choose(false, _, no) := no
