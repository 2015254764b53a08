# METADATA
# title: A monitor scrapes a port that does not exist
# description: >-
#   A ServiceMonitor names a port of the Service, and a PodMonitor a port of the container. Prometheus finds no target
#   for any other name and says nothing, so metrics and the alerts on them stop. A prometheus.io/port annotation names
#   the pod's port, and is reported when it has the Service's instead, or when the two agreed before.
# custom:
#   severity: warning
#   fix: Use the port's name, not its number, and give the port a name if it has none.
package planreview.rules.port.monitor

import data.planreview.lib.ports
import data.planreview.lib.text

findings contains ports.finding(link, {
	"title": sprintf("%s scrapes a port that %s does not have", [text.subject(link.from), text.subject(link.to)]),
	"detail": sprintf("%s → %s ✗ %s offers %s.", [
		text.subject(link.from),
		ports.wanted(link.wants),
		text.subject(link.to),
		ports.offered(link.offers),
	]),
}) if {
	some link in ports.broken
	link.hop == "monitor"
}

findings contains ports.finding(link, {
	"title": sprintf("%s is scraped on a port that its pods do not declare", [text.subject(link.from)]),
	"detail": text.sentences([
		sprintf("`prometheus.io/port` → %s ✗ %s declares %s.", [
			ports.wanted(link.wants),
			text.subject(link.to),
			ports.offered(link.offers),
		]),
		ports.history(link),
	]),
	"fix": "Name the port on which the process serves its metrics.",
}) if {
	some link in ports.broken
	link.hop == "scrape"
	ports.evident(link)
}
