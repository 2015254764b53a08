# METADATA
# title: A Nomad task calls a localhost that it does not share
# description: >-
#   A container, and any task of a group in bridge mode, has a localhost of its own. The node's Consul, Nomad and Vault
#   agents are not on it. Another port is reported when a neighbouring task has it, or the task just left the node's
#   network.
# custom:
#   severity: warning
#   fix: Use the node's address, as in `${attr.unique.network.ip-address}`, or put the task on the same network.
package planreview.rules.port.localhost

import data.planreview.lib.text

findings contains finding if {
	some group in input.nomad_groups
	some loopback in group.loopbacks
	true in {loopback.owner != "", loopback.task in left_the_node}

	finding := {
		"at": loopback.at,
		"key": loopback.port,
		"title": sprintf("%s cannot reach `localhost:%d`", [text.code(loopback.task_name), loopback.port]),
		"detail": text.sentences([
			sprintf("The task has a network of its own, so %s points at the task itself and not at %s.", [
				text.choose(loopback.via == "", "the address", text.code(loopback.via)),
				text.choose(loopback.owner == "", "the node", loopback.owner),
			]),
			text.variant(group),
		]),
		"related": [{"at": loopback.isolation, "message": "This keeps it off the node's network."}],
	}
}

left_the_node contains change.after.at if {
	some change in input.changes.containers
	on_the_node(change.before)
	not on_the_node(change.after)
}

on_the_node(container) if {
	some privilege in container.privileges
	privilege.name == "hostNetwork"
}
