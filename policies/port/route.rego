# METADATA
# title: A route names a port that its Service does not have
# description: >-
#   Ingresses, webhooks and the routes of Gateway API, Traefik, Istio, Contour and OpenShift name a port of a Service, and a
#   route can name a port of its Gateway. When that port is missing, the controller drops the route and requests fail.
# custom:
#   severity: error
#   fix: Name one of the ports on offer.
package planreview.rules.port.route

import data.planreview.lib.ports
import data.planreview.lib.text

findings contains ports.finding(link, {
	# Another target's Service could belong to another cluster.
	"severity": text.choose(link.local, "error", "warning"),
	"title": sprintf("%s names a port that %s does not have", [text.subject(link.from), text.subject(link.to)]),
	"detail": sprintf("%s → %s ✗ %s offers %s.", [
		text.subject(link.from),
		ports.wanted(link.wants),
		text.subject(link.to),
		ports.offered(link.offers),
	]),
	"fix": ports.instead(link),
	"replace": replacement(link),
}) if {
	some link in ports.broken
	link.hop in {"route", "listener"}
}

replacement(link) := [ports.bare(link.wants), ports.bare(link.instead)] if {
	count(link.offers) == 1
	link.wants.number != 0
} else := ["", ""]
