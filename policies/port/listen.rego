# METADATA
# title: A process listens on another port than its traffic goes to
# description: >-
#   A flag or variable such as --server.port moves the process, while the Service and the probes still go to the declared
#   port, where nothing answers. In Nomad, so does a container that listens only on its own localhost, or that does not
#   publish a port which a service advertises.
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

findings contains ports.finding(link, {
	"title": sprintf("%s listens on loopback only", [text.subject(link.from)]),
	"detail": sprintf("%s → %s ✗ nothing outside the pod can reach it.", [text.subject(link.to), ports.wanted(link.wants)]),
	"fix": "Listen on `0.0.0.0`.",
}) if {
	some link in ports.broken
	link.hop == "bind"
}

findings contains {
	"at": stray.listens.at,
	"title": sprintf("%s listens on another %s than its traffic goes to", [
		text.code(stray.task),
		text.choose(stray.cause == "loopback", "address", "port"),
	]),
	"detail": text.sentences([
		sprintf("%s opens %s ✗ port %s leads to %s.", [
			text.code(stray.listens.name),
			opened(stray),
			text.code(stray.declared.label),
			text.choose(stray.inside.number == 0, "a dynamic port", ports.wanted(stray.inside)),
		]),
		text.choose(stray.agreed, "They agreed before this change.", ""),
		text.variant(group),
	]),
	"fix": sprintf(fixes[stray.cause], [stray.declared.label]),
	"related": [{"at": stray.inside.at, "message": "The traffic goes here."}],
} if {
	some group in input.nomad_groups
	some stray in group.strays
}

findings contains {
	"at": lost.at,
	"key": lost.port.label,
	"title": unpublished_title(lost),
	"detail": text.sentences([
		text.choose(lost.agreed, "A service still advertises it", "A service advertises it"),
		"✗ the container has a network of its own, and its `ports` do not list it.",
		text.variant(group),
	]),
	"fix": sprintf("Add %s to `ports`, or set `mode = \"bridge\"` in the group's `network`.", [text.code(lost.port.label)]),
	"related": array.concat(
		[{"at": lost.port.at, "message": "The port is mapped here."} | not lost.agreed],
		[{"at": lost.network, "message": "The group has no network for its tasks to share."}],
	),
} if {
	some group in input.nomad_groups
	some lost in group.unpublished
}

unpublished_title(lost) := sprintf("Port %s no longer reaches %s", [
	text.code(lost.port.label),
	text.code(lost.task),
]) if {
	lost.agreed
} else := sprintf("No task publishes the port %s", [text.code(lost.port.label)]) if {
	lost.port.to.number > 0
}

opened(stray) := ports.wanted(stray.listens) if stray.cause == "number"

opened(stray) := "the node's side of the mapping" if stray.cause == "host_port"

opened(stray) := "only the container's own localhost" if stray.cause == "loopback"

fixes := {
	"number": "Listen on `${NOMAD_PORT_%s}`, or change the `port` block to match.",
	"host_port": "Listen on `${NOMAD_PORT_%s}`, which is the port inside.",
	"loopback": "Listen on `0.0.0.0:${NOMAD_PORT_%s}`.",
}
