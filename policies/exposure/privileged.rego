# METADATA
# title: A container is no longer confined
# description: >-
#   A privileged container, one in the node's process namespace, and one with SYS_ADMIN or a like capability can take
#   over the node. The node's network and lesser capabilities are a warning when a running container gains them, and a
#   note in a new one.
# custom:
#   severity: warning
#   fix: Grant only the capabilities and devices that the process needs.
package planreview.rules.exposure.privileged

import data.planreview.lib.text

grave := {"privileged", "hostPID", "ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO"}

gained contains privilege.at if {
	some change in input.changes.containers
	change.before != null
	some privilege in change.after.privileges
	not privilege.name in {old.name | some old in change.before.privileges}
}

findings contains {
	"at": privilege.at,
	"key": privilege.name,
	"severity": text.choose(true in {privilege.name in grave, privilege.at in gained}, "warning", "note"),
	"title": sprintf("%s runs with %s", [text.subject(workload), text.code(privilege.name)]),
	"detail": text.sentences([
		text.choose(privilege.name in grave, "Whoever controls the container can take over the node.", ""),
		text.variant(workload),
	]),
} if {
	some workload in input.workloads
	some container in workload.containers
	some privilege in container.privileges
	privilege.name in (grave | {"hostIPC", "hostNetwork", "NET_ADMIN", "SYS_PTRACE", "DAC_READ_SEARCH"})
}
