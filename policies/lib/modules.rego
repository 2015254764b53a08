# METADATA
# description: Helpers for the rules on Terraform interfaces.
package planreview.lib.modules

import data.planreview.lib.text

published if input.terraform.role == "published"

# evidence points at the first few setters.
evidence(setters, message) := [{"at": setter.at, "message": message, "context": true} |
	some setter in array.slice(setters, 0, 4)
]

# files names the files of setters.
files(setters) := text.codes({setter.file | some setter in setters})

# few lists long names, and counts those past the third.
few(names) := text.codes(names) if {
	count(names) <= 4
} else := sprintf("%s and %d more", [
	concat(", ", [text.code(name) | some name in array.slice(names, 0, 3)]),
	count(names) - 3,
])

# others points at all but the first of a group.
others(group, message) := [{"at": item.at, "message": sprintf(message, [text.code(item.name)]), "context": true} |
	some item in array.slice(group, 1, 12)
]

# lines says once what holds for a whole group. Otherwise it gives the first few a line each, and names the rest.
lines(group) := replace(group[0].detail, text.code(group[0].name), text.codes([item.name | some item in group])) if {
	count({replace(item.detail, text.code(item.name), "") | some item in group}) == 1
} else := concat("\n", [item.detail | some item in group]) if {
	count(group) <= 4
} else := concat("\n", array.concat(
	[item.detail | some item in array.slice(group, 0, 3)],
	[sprintf("The others are %s.", [text.codes([item.name | some item in array.slice(group, 3, count(group))])])],
))

# together makes one finding of many, each with a name, since one refactoring is one decision.
together(group, _) := object.union(group[0], {"key": group[0].name}) if count(group) == 1

together(group, title) := {
	"at": group[0].at,
	"key": [item.name | some item in group],
	"severity": group[0].severity,
	"title": sprintf(title, [count(group)]),
	"detail": lines(group),
	"related": others(group, "Likewise %s."),
} if {
	count(group) > 1
}

# grouped leaves each error on its own, and makes one finding of the warnings and one of the notes.
grouped(items, title) := {together([item], title) | some item in items; item.severity == "error"} | {finding |
	some severity in ["warning", "note"]
	finding := together([item | some item in items; item.severity == severity], title)
}
