# METADATA
# title: A NetworkPolicy admits a port that its pods do not use
# description: >-
#   A NetworkPolicy sees traffic after the Service has translated it, so its ports are the pods' own. One that names the
#   Service's port, or a port that the pods have left, drops the traffic that it was meant to admit. So does one that
#   stops admitting a port to which a route, an address or a monitor still leads.
# custom:
#   severity: warning
#   fix: Admit the port that the pods listen on.
package planreview.rules.port["network-policy"]

import data.planreview.lib.ports
import data.planreview.lib.text

findings contains ports.finding(link, {
	"title": sprintf("%s admits a port that its pods do not use", [text.subject(link.from)]),
	"detail": text.sentences([
		sprintf("%s → %s ✗ %s declares %s.", [
			text.subject(link.from),
			text.choose(link.wants.protocol == "UDP", ports.show(link.wants), ports.wanted(link.wants)),
			text.subject(link.to),
			ports.offered(link.offers),
		]),
		text.choose(link.instead != null, "That is the Service's port, and a policy sees only the pod's.", ""),
	]),
	"fix": ports.instead(link),
}) if {
	some link in idle
}

findings contains ports.finding(link, {
	"title": sprintf("%s no longer admits a port that is in use", [text.subject(link.to)]),
	"detail": sprintf("%s → %s :%s → %s ✗ its pods' policies admit %s.", [
		text.subject(link.upstream),
		text.subject(link.from),
		link.via,
		ports.wanted(link.wants),
		ports.offered(link.offers),
	]),
	"fix": "Admit the port again, or remove what leads to it.",
}) if {
	some link in ports.broken
	link.hop == "admission"
	link.agreed

	# A policy that has another number in its place is told above.
	not link.to.at in {other.from.at | some other in idle}
}

idle contains link if {
	some link in ports.broken
	link.hop == "policy"
	true in {link.wants.number == 0, ports.evident(link)}
}
