# METADATA
# title: A probe checks a port that its container does not declare
# description: >-
#   A probe that cannot connect keeps the pod out of service or restarts it for ever. A name that the container lacks is
#   proof. A separate health port is common, so a number needs more: it is the Service's port, the two agreed before, or
#   the pod has one port and this is not a usual health port.
# custom:
#   severity: warning
#   fix: Probe the port that the process listens on.
package planreview.rules.port.probe

import data.planreview.lib.ports
import data.planreview.lib.text

findings contains ports.finding(link, {
	"severity": text.choose(link.wants.number == 0, "error", "warning"),
	"title": sprintf("A probe of %s checks a port that it does not declare", [text.subject(link.from)]),
	"detail": sprintf("The %s probe → %s ✗ the container declares %s.", [
		link.via,
		ports.wanted(link.wants),
		ports.offered(link.offers),
	]),
	"fix": ports.instead(link),
}) if {
	some link in ports.broken
	link.hop == "probe"
	true in {link.wants.number == 0, ports.evident(link)}
}
