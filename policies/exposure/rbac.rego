# METADATA
# title: A role grants everything
# description: >-
#   Every verb on every resource, or a binding to cluster-admin, includes reading all Secrets and granting further
#   rights. A wildcard over the resources of one operator's own API group is ordinary, and not reported.
# custom:
#   severity: warning
#   fix: List the verbs and resources that are needed.
package planreview.rules.exposure.rbac

import data.planreview.lib.text

findings contains {
	"at": role.at,
	"path": ["rules", i],
	"title": sprintf("%s grants every verb on %s", [
		text.subject(role),
		text.choose("*" in rule.resources, "every resource", "Secrets"),
	]),
} if {
	some role in input.objects
	role.kind in {"Role", "ClusterRole"}
	some i, rule in role.body.rules
	"*" in rule.verbs
	some group in rule.apiGroups
	group in {"*", ""}
	some resource in rule.resources
	[role.kind, resource] in {["Role", "*"], ["ClusterRole", "*"], ["ClusterRole", "secrets"]}
}

findings contains {
	"at": binding.at,
	"path": ["subjects", i],
	"title": sprintf("%s becomes %s", [text.subject(subject), text.code("cluster-admin")]),
	"related": [{"at": binding.at, "path": ["roleRef", "name"], "message": "The role is named here."}],
} if {
	some binding in input.objects
	binding.kind == "ClusterRoleBinding"
	binding.body.roleRef.name == "cluster-admin"
	some i, subject in binding.body.subjects
}
