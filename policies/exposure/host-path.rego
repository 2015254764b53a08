# METADATA
# title: A container can reach into its node
# description: >-
#   Whoever controls a container with the Docker or containerd socket, or with the node's root, configuration or kubelet
#   folders, controls the node and every workload on it. A read-only mount does not protect a socket. Other host paths
#   are a warning when a running container gains a system folder, or a pod its first one, and otherwise a note.
# custom:
#   severity: warning
#   fix: Remove the mount, narrow it, or put a filtering proxy in front of the socket.
package planreview.rules.exposure["host-path"]

import data.planreview.lib.text

# A container's mounts that give the same power are one finding.
findings contains {
	"at": mounts[0].at,
	"key": paths,
	"severity": text.choose([power, count(paths & gained)] == ["", 0], "note", "warning"),
	"title": sprintf("%s mounts the node's %s", [text.code(container.name), text.codes(paths)]),
	"detail": text.sentences([power, text.variant(workload)]),
	"related": [{"at": mount.at, "message": "It mounts this too."} | some mount in mounts],
} if {
	some workload in input.workloads
	some container in workload.containers
	exposed := [mount | some mount in container.host_mounts; not mount.text in {"/etc/localtime", "/etc/timezone"}]
	some power in {grants(mount.text) | some mount in exposed}
	mounts := [mount | some mount in exposed; grants(mount.text) == power]
	paths := {mount.text | some mount in mounts}
}

gained contains mount.text if {
	some change in input.changes.containers
	change.before != null
	some mount in change.after.host_mounts
	not mount.text in {old.text | some old in change.before.host_mounts}
	count(change.after.host_mounts) > count(change.before.host_mounts)
	unusual(change, mount.text)
}

# Nomad tasks, and pods that use the node already, keep their own data there as a matter of course.
unusual(change, _) if [change.platform, count(change.before.host_mounts)] == ["kubernetes", 0]

unusual(_, path) if regex.match(`^/(etc|sys|dev|proc|boot|root|run|usr|home/?$|var/(log|run)|var/lib/(docker|kubelet))\b`, path)

grants(path) := "The container runtime's socket gives it root on the node." if {
	regex.match(`(docker|dockershim|containerd|crio|podman)\.sock$|^(/var)?/run(/containerd|/crio|/k3s.*)?/?$`, path)
} else := "That exposes the node's credentials and every other workload's." if {
	regex.match(`^/((etc(/kubernetes.*)?|root|proc|var|var/lib(/kubelet|/docker|/etcd)?)/?)?$`, path)
} else := ""
