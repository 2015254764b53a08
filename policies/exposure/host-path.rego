# METADATA
# title: A container can reach into its node
# description: >-
#   Whoever controls a container with the Docker or containerd socket, or with the node's root, configuration or kubelet
#   folders, controls the node and every workload on it. A read-only mount does not protect a socket. Other host paths
#   are a note.
# custom:
#   severity: warning
#   fix: Remove the mount, narrow it, or put a filtering proxy in front of the socket.
package planreview.rules.exposure["host-path"]

import data.planreview.lib.text

findings contains {
	"at": mount.at,
	"key": mount.text,
	"severity": text.choose(grants(mount.text) == "", "note", "warning"),
	"title": sprintf("%s mounts the node's %s", [text.code(container.name), text.code(mount.text)]),
	"detail": text.sentences([grants(mount.text), text.variant(workload)]),
} if {
	some workload in input.workloads
	some container in workload.containers
	some mount in container.host_mounts
	not mount.text in {"/etc/localtime", "/etc/timezone"}
}

grants(path) := "The container runtime's socket gives it root on the node." if {
	regex.match(`(docker|dockershim|containerd|crio|podman)\.sock$|^(/var)?/run(/containerd|/crio|/k3s.*)?/?$`, path)
} else := "That exposes the node's credentials and every other workload's." if {
	regex.match(`^/((etc(/kubernetes.*)?|root|proc|var|var/lib(/kubelet|/docker|/etcd)?)/?)?$`, path)
} else := ""
