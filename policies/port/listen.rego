# METADATA
# title: A process listens on another port than its traffic goes to
# description: >-
#   A flag or variable such as --server.port moves the process, while the Service and the probes still go to the declared
#   port, where nothing answers.
# custom:
#   severity: warning
#   fix: Change the flag, the container's port, the probes and the Service together.
package planreview.rules.port.listen

import data.planreview.lib.ports
import data.planreview.lib.text

findings contains ports.finding(link, {
	"title": sprintf("%s listens on another port than its traffic goes to", [text.subject(link.from)]),
	"detail": text.sentences([
		sprintf("%s opens %s ✗ its Service or probes go to %s.", [
			text.code(link.via),
			ports.wanted(link.wants),
			ports.offered(link.offers),
		]),
		ports.history(link),
	]),
}) if {
	some link in ports.broken
	link.hop == "listen"
	ports.evident(link)
}
