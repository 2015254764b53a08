# METADATA
# title: A NodePort cannot be allocated
# description: >-
#   The API server refuses a node port that another Service has, and by default one outside 30000-32767. A cluster can
#   widen that range, so a second port outside it is taken as a sign that this one has.
# custom:
#   severity: error
#   fix: Pick a free port from 30000 to 32767, or leave `nodePort` out.
package planreview.rules.port["node-port"]

import data.planreview.lib.text

outside contains port if {
	some port in input.links.node_ports
	true in {port.number < 30000, port.number > 32767}
}

findings contains {
	"at": port.at,
	"key": port.number,
	"severity": text.choose(count(outside) == 1, "warning", "note"),
	"title": sprintf("%s asks for a node port outside the default range", [text.subject(port.service)]),
	"detail": sprintf("%s is not in 30000-32767, which only a cluster's own flags can widen.", [text.code(port.number)]),
} if {
	some port in outside
}

findings contains {
	"at": port.at,
	"key": port.number,
	"group": sprintf("%d", [port.number]),
	"severity": text.choose(port.local, "error", "warning"),
	"title": sprintf("%s asks for a node port that is taken", [text.subject(port.service)]),
	"detail": sprintf("%s has %s too.", [text.subject(port.rival), text.code(port.number)]),
	"related": [{"at": port.rival_at, "message": "The other Service is here."}],
} if {
	some port in input.links.node_ports
	port.rival != null
}
