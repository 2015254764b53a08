# METADATA
# title: Terraform and the cluster no longer agree on a port
# description: >-
#   A target group, named port, health check or firewall rule matched a Kubernetes NodePort or a Nomad static port at
#   the base, and only one of them has changed. NodePorts in Helm values and Ansible variables count too.
# custom:
#   severity: warning
#   fix: Change both sides together.
package planreview.rules.port["cross-tool"]

import data.planreview.lib.text

findings contains {
	"at": crossing.at,
	"key": crossing.before.number,
	"title": title(crossing),
	"detail": sprintf("Both had `%d` before this change. %s", [crossing.before.number, now(crossing)]),
	"related": [evidence(crossing)],
} if {
	some crossing in input.changes.terraform.crossings
}

title(crossing) := sprintf("%s does not admit the %s `%d`", [
	text.code(crossing.owner),
	kinds[crossing.before.platform],
	crossing.after.number,
]) if {
	crossing.firewall
} else := sprintf("%s sends traffic to port `%d`, which is no %s", [
	text.code(crossing.owner),
	crossing.port,
	kinds[crossing.before.platform],
])

now(crossing) := sprintf("%s no longer opens it.", [crossing.before.owner]) if {
	crossing.after == null
} else := sprintf("%s %s `%d`.", [
	crossing.after.owner,
	text.choose(crossing.after.number == crossing.before.number, "still opens", "now opens"),
	crossing.after.number,
])

evidence(crossing) := {"at": crossing.after.at, "message": "The nodes' port is set here."} if {
	crossing.after != null
} else := {"at": crossing.before.at, "message": "The nodes' port was set here."}

kinds := {"kubernetes": "NodePort", "nomad": "static port"}
