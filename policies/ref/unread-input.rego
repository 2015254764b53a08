# METADATA
# title: A variable is set, and nothing reads it
# description: >-
#   A variable of a module or a Nomad job loses its last reader, or is new and has none, so its value is dropped in
#   silence. It is a warning when a constant takes its place, and otherwise a note.
# custom:
#   plans: false
#   severity: warning
#   fix: Read the variable, or remove it with the lines that set it.
package planreview.rules.ref["unread-input"]

import data.planreview.lib.text

findings contains {
	"at": unread.at,
	"severity": text.choose(unread.replaced == null, "note", "warning"),
	"title": sprintf("Nothing reads the variable %s", [text.code(unread.name)]),
	"detail": sprintf("%s, so the value that %s is given has no effect.", [cause(unread), text.code(unread.owner)]),
	"related": array.concat(
		[{"at": unread.replaced, "message": "It was read here."} | unread.replaced != null],
		[{"at": unread.given, "message": "It is set here.", "context": true} | unread.given != null],
	),
} if {
	some unread in input.changes.unread_inputs
}

cause(unread) := "A constant takes its place" if {
	unread.replaced != null
} else := text.choose(unread.new, "It is new and has no use", "Its last use is gone")
