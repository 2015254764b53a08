# METADATA
# description: Helpers for the rules on ports.
package planreview.lib.ports

import data.planreview.lib.text

# broken holds the links that ask for a port which the other side lacks.
broken contains link if {
	some link in input.links.ports
	link.status == "absent"
}

# wanted shows a port that is asked for.
wanted(port) := text.code(bare(port))

bare(port) := sprintf("%d", [port.number]) if {
	port.number != 0
} else := port.name

# offered shows the ports of the other side, as in `80` (http) and `53/UDP`.
offered(ports) := "no port" if {
	count(ports) == 0
} else := text.series(array.slice(sort({show(port) | some port in ports}), 0, 8))

show(port) := concat("", [
	text.code(concat("", [bare(port), text.choose(port.protocol in {"UDP", "SCTP"}, sprintf("/%s", [port.protocol]), "")])),
	text.choose(port.name in {"", bare(port)}, "", sprintf(" (%s)", [text.code(port.name)])),
])

# finding holds what the findings of all port rules share. The ports on offer are the other possible cause.
finding(link, fields) := object.union(
	{
		"at": link.wants.at,
		"key": [link.to.kind, bare(link.wants)],
		"related": [{"at": port.at, "message": sprintf("%s has %s.", [text.subject(link.to), show(port)])} |
			some port in link.offers
		],
	},
	fields,
)

# evident is true when more than the missing number speaks against a link.
evident(link) := true in {link.agreed, link.instead != null}

# instead suggests the port that was probably meant.
instead(link) := sprintf("Use %s, or change both sides together.", [wanted(link.instead)]) if {
	link.instead != null
} else := ""

# history says that a link used to hold.
history(link) := text.choose(link.agreed, "They agreed before this change.", "")
