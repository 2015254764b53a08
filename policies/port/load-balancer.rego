# METADATA
# title: A cloud load balancer's port does not get through
# description: >-
#   Follows each port from an AWS or Google Cloud load balancer through listeners, target groups, health checks,
#   security groups, firewalls and named ports to the ECS container. Only hops that are known on both sides are judged.
# custom:
#   severity: warning
#   fix: Take both from one variable, so that they change together.
package planreview.rules.port["load-balancer"]

import data.planreview.lib.text

findings contains finding if {
	some hop in input.terraform.broken_hops
	true in {hop.agreed, hop.doubtful == false}

	# port/cross-tool says more about this one.
	[hop.kind, hop.agreed] != ["static-port", true]
	words := wording[hop.kind]

	finding := {
		"at": hop.at,
		"key": [hop.kind, hop.wants],
		"severity": text.choose(hop.kind in {"container", "mapping", "range"}, "error", "warning"),
		"title": sprintf(words[0], [text.code(hop.from), text.code(hop.wants)]),
		"detail": text.sentences([sprintf(words[1], [offered(hop)]), text.choose(hop.agreed, "They agreed before this change.", "")]),
		"fix": fix(hop),
		"related": array.concat(
			[{"at": offer.at, "message": sprintf("%s has %s.", [text.code(offer.owner), text.code(offer.text)])} |
				some offer in hop.offers
			],
			[{"at": at, "message": "This let it through."} | at := hop.before; at != null],
		),
	}
}

fix(hop) := "Restore the rule that let it through, or add another." if {
	count(hop.offers) == 0
	hop.before != null
} else := ""

offered(hop) := "no firewall rule lets Google's load balancers reach them there" if {
	count(hop.offers) == 0
	hop.to == ""
} else := sprintf("%s has none", [text.code(hop.to)]) if {
	count(hop.offers) == 0
} else := text.series(sort({phrase(hop, offer.owner) | some offer in hop.offers})) if {
	count({offer.owner | some offer in hop.offers}) <= 2
} else := sprintf("%s has %s", [
	text.choose(hop.to == "", "the firewall", text.code(hop.to)),
	text.codes({offer.text | some offer in hop.offers}),
])

phrase(hop, owner) := sprintf("%s %s %s", [
	text.code(owner),
	object.get(verbs, hop.kind, "allows"),
	text.codes({offer.text | some offer in hop.offers; offer.owner == owner}),
])

verbs := {
	"redirect": "listens on", "attachment": "uses", "container": "defines", "mapping": "maps",
	"health-mapping": "maps", "named-port": "names", "range": "ends at", "static-port": "is",
}

wording := {
	"listener": ["%s listens on port %s, which its security groups do not admit", "Clients time out: %s."],
	"egress": ["%s uses port %s, which the load balancer's security groups do not let out", "Requests time out: %s."],
	"redirect": ["%s redirects to port %s, where nothing listens", "Clients are refused: %s."],
	"traffic": ["%s sends traffic to port %s, which its targets do not admit", "Requests time out: %s."],
	"health": ["%s checks health on port %s, which its targets do not admit", "Every target turns unhealthy: %s."],
	"attachment": ["%s uses port %s, unlike its target group", "Traffic goes to the attachment's port, while %s."],
	"container": ["%s names the container %s, which its task definition lacks", "ECS rejects the service: %s."],
	"mapping": ["%s names container port %s, which its task definition does not map", "ECS rejects the service: %s."],
	"health-mapping": ["%s checks health on port %s, which no container maps", "The tasks may never turn healthy: %s."],
	"named-port": ["%s names the port %s, which its instance group lacks", "The backend gets no traffic: %s."],
	"static-port": ["%s sends a named port to %s, which no Nomad job reserves", "The static port %s."],
	"range": ["%s has a port range that starts at %s, after its end", "The cloud rejects the rule: %s."],
}
