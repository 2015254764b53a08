# METADATA
# title: A container is no longer confined
# description: >-
#   A privileged container, one in the node's process namespace, and one with SYS_ADMIN or a like capability can take
#   over the node. The node's network and lesser capabilities are a note.
# custom:
#   severity: warning
#   fix: Grant only the capabilities and devices that the process needs.
package planreview.rules.exposure.privileged

import data.planreview.lib.text

grave := {"privileged", "hostPID", "ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO"}

findings contains {
	"at": privilege.at,
	"key": privilege.name,
	"severity": text.choose(privilege.name in grave, "warning", "note"),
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
