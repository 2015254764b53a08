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

findings contains {
	"at": stray.listens.at,
	"title": sprintf("%s listens on another port than its traffic goes to", [text.code(stray.task)]),
	"detail": text.sentences([
		sprintf("%s opens %s ✗ port %s leads to %s.", [
			text.code(stray.listens.name),
			ports.wanted(stray.listens),
			text.code(stray.declared.label),
			text.choose(stray.inside.number == 0, "a dynamic port", ports.wanted(stray.inside)),
		]),
		text.variant(group),
	]),
	"fix": sprintf("Listen on `${NOMAD_PORT_%s}`, or change the `port` block to match.", [stray.declared.label]),
	"related": [{"at": stray.inside.at, "message": "The traffic goes here."}],
} if {
	some group in input.nomad_groups
	some stray in group.strays
}
