package planreview.lib.planned_test

# changed is the input of a plan that changes one attribute.
changed(type, attribute, from, to) := {"plan": {"changes": [{
	"address": "x.y",
	"type": type,
	"action": "update",
	"fields": [{
		"at": "line",
		"path": attribute,
		"attribute": attribute,
		"from": json.marshal(from),
		"to": json.marshal(to),
	}],
	"instances": [{"before": {attribute: from}, "after": {attribute: to}}],
}]}}

# allowing is the input of a plan that changes the one statement of a policy.
allowing(type, from, to) := changed(type, "policy", policy(from), policy(to))

policy(statement) := json.marshal({"Statement": object.union({"Effect": "Allow", "Resource": "*"}, statement)})
