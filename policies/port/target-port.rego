# METADATA
# title: A Service sends traffic to a port that its pods do not declare
# description: >-
#   A Service forwards to its targetPort, or to its own port when it has none. A name that no container declares gives
#   it no endpoints. A number is only evidence, since containerPort is informative, so it is a warning when the two
#   agreed before or a declared port is left unused, and a note otherwise. Hand-made Endpoints must give each port the
#   name that it has in the Service.
# custom:
#   severity: warning
#   fix: Point `targetPort` at the port that the process listens on.
package planreview.rules.port["target-port"]

import data.planreview.lib.ports
import data.planreview.lib.text

findings contains ports.finding(link, {
	"severity": severity(link),
	"title": sprintf("%s sends traffic to a port that its pods do not declare", [text.subject(link.from)]),
	"detail": sprintf("%s%s :%s → %s ✗ %s declares %s.", [
		upstream(link),
		text.subject(link.from),
		link.via,
		ports.show(link.wants),
		text.subject(link.to),
		ports.offered(link.offers),
	]),
	"fix": ports.instead(link),
}) if {
	some link in ports.broken
	link.hop == "target"

	# A probe on the port shows that it is open, unless the declaration has just moved away from both.
	true in {link.probed == false, [link.agreed, link.instead != null] == [true, true]}
}

findings contains ports.finding(link, {
	"title": sprintf("A port of %s has no endpoints", [text.subject(link.from)]),
	"detail": sprintf("Ports are paired by name: %s ✗ %s has %s.", [
		ports.show(link.wants),
		text.subject(link.to),
		ports.offered(link.offers),
	]),
	"fix": "Give the port the same name in both.",
}) if {
	some link in ports.broken
	link.hop == "endpoint"
}

severity(link) := "error" if {
	link.wants.number == 0
	link.local
} else := "warning" if {
	true in {link.wants.number == 0, ports.evident(link)}
} else := "note"

upstream(link) := sprintf("%s → ", [text.subject(link.upstream)]) if {
	link.upstream != null
} else := ""
