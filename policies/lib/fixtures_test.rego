# METADATA
# description: Inputs that several rules' tests share.
package planreview.lib.fixtures_test

subject(kind, name) := {"at": concat("/", [kind, name]), "kind": kind, "namespace": "shop", "name": name}

port(number, name) := {"at": "port", "number": number, "name": name, "protocol": "TCP", "unknown": false}

# link is an input with one hop that asks for 8080 where 3000 is on offer.
link(hop, fields) := {"links": {"ports": [object.union(
	{
		"hop": hop, "from": subject("Service", "web"), "via": "80", "wants": port(8080, ""),
		"to": subject("Deployment", "web"), "offers": [port(3000, "http")], "status": "absent",
		"upstream": null, "agreed": false, "probed": false, "instead": null, "local": true,
	},
	fields,
)]}}

workload(container) := {"workloads": [object.union(subject("Deployment", "web"), {
	"platform": "kubernetes",
	"variant": "",
	"containers": [object.union({"at": "container", "name": "web"}, container)],
})]}

thing(api_version, kind, body) := object.union(subject(kind, "web"), {
	"id": kind,
	"platform": "kubernetes",
	"api_version": api_version,
	"body": object.union({"metadata": {"name": "web"}}, body),
})

image(tag) := {"at": "image", "state": "known", "repository": "shop/web", "tag": tag, "digest": ""}

containers(before, after, bump) := {"changes": {"containers": [{
	"workload": subject("Deployment", "web"),
	"platform": "kubernetes",
	"before": before,
	"after": after,
	"bump": bump,
}]}}

entry(field, fields) := {"kustomize": [object.union(
	{"at": "entry", "field": field, "selects": "web", "sets": "web:2", "status": "absent", "nearest": "", "broad": false},
	fields,
)]}

severities(findings) := [object.get(finding, "severity", "default") | some finding in findings]

group(fields) := {"nomad_groups": [object.union_n([subject("Job", "web"), {"variant": "", "ports": []}, fields])]}

written(value) := {"at": value, "file": "prod.yaml", "field": "host", "text": value}

odd(oddity, expected) := {"changes": {"slips": {"odd": [object.union(written("new"), {
	"oddity": oddity, "expected": expected, "own": "east", "other": "west", "siblings": [written("old")], "count": 5,
	"doubtful": false,
})]}}}
