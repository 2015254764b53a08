# METADATA
# title: An administrative or database port opens to the internet
# description: >-
#   A security group or firewall lets every address reach a port for remote administration, a database or a cluster's
#   control plane. Scanners find such a port within minutes.
# custom:
#   severity: warning
#   fix: Allow only the addresses or security groups that need it.
package planreview.rules.exposure["open-port"]

import data.planreview.lib.text

findings contains finding if {
	some opening in input.openings
	opening.protocol != "udp"
	exposed := [sprintf("%s (%d)", [name, port]) |
		some port, name in services
		opening.from <= port
		port <= opening.to
	]
	count(exposed) > 0

	finding := {
		"at": opening.at,
		"key": [opening.from, opening.to],
		"title": sprintf("%s opens %s to the internet", [
			text.code(concat(".", [opening.owner.kind, opening.owner.name])),
			what(opening, exposed),
		]),
		"detail": sprintf("It admits %s, which is every address.", [text.code(opening.source)]),
		"related": [{"at": at, "message": "The port is set here."} | some at in opening.ports],
	}
}

what(opening, exposed) := "every port" if {
	opening.to - opening.from >= 65534
} else := text.series(exposed) if {
	count(exposed) <= 3
} else := sprintf("ports %d to %d, with %s among them,", [opening.from, opening.to, exposed[0]])

services := {
	22: "SSH", 23: "Telnet", 445: "SMB", 1433: "SQL Server", 1521: "Oracle", 2049: "NFS", 2375: "Docker", 2376: "Docker",
	2379: "etcd", 3306: "MySQL", 3389: "RDP", 4646: "Nomad", 5432: "PostgreSQL", 5439: "Redshift", 5900: "VNC",
	5984: "CouchDB", 5985: "WinRM", 5986: "WinRM", 6379: "Redis", 6443: "the Kubernetes API", 8500: "Consul",
	9042: "Cassandra", 9092: "Kafka", 9200: "Elasticsearch", 10250: "the kubelet", 11211: "Memcached", 27017: "MongoDB",
}
