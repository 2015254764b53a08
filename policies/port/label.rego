# METADATA
# title: A Nomad job names a port that its group does not declare
# description: >-
#   A service, a check or a container's `ports` with an unknown label stops the task from starting. A variable such as
#   NOMAD_PORT_http for an unknown label is left empty, which is a warning.
# custom:
#   severity: error
#   fix: Declare the port in the group's `network`, or use a label that it has.
package planreview.rules.port.label

import data.planreview.lib.text

findings contains finding if {
	some group in input.nomad_groups
	some use in group.uses
	use.state == "absent"

	labels := {port.label | some port in group.ports}
	finding := {
		"at": use.at,
		"key": use.label,
		"group": concat("/", [group.name, use.label]),
		"severity": text.choose(use.by == "variable", "warning", "error"),
		"title": sprintf("%s has no port %s", [text.subject(group), text.code(use.label)]),
		"detail": text.sentences([
			sprintf(users[use.by], [text.code(use.name)]),
			sprintf("The group declares %s.", [text.choose(count(labels) == 0, "no port", text.codes(labels))]),
			text.variant(group),
		]),
		"fix": text.choose(use.instead == "", "", sprintf("Did you mean %s?", [text.code(use.instead)])),
		"related": [{"at": port.at, "message": sprintf("The group declares %s.", [text.code(port.label)])} |
			some port in group.ports
		],
	}
}

users := {
	"service": "Service %s names it.",
	"check": "A check of service %s names it.",
	"ports": "Task %s lists it in `ports`.",
	"variable": "Nomad does not set %s.",
}
