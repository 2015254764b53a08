# METADATA
# title: A role grants everything
# description: >-
#   Every verb on every resource, or a binding to cluster-admin, includes reading all Secrets and granting further
#   rights. A wildcard over the resources of one operator's own API group is ordinary, and not reported. For callers
#   who have not signed in, `view`, `edit` and `admin` count too.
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
		reach(group, resource),
	]),
} if {
	some role in input.objects
	role.kind in {"Role", "ClusterRole"}
	some i, rule in role.body.rules
	"*" in rule.verbs
	some group in rule.apiGroups
	some resource in rule.resources
	broad(role.kind, group, resource)
}

findings contains {
	"at": role.at,
	"path": ["rules", i],
	"title": sprintf("%s can read every Secret", [text.subject(role)]),
	"detail": "The resource `*` includes Secrets, in every namespace.",
} if {
	some role in input.objects
	role.kind == "ClusterRole"
	some i, rule in role.body.rules
	not "*" in rule.verbs
	"*" in rule.resources
	some verb in rule.verbs
	verb in {"get", "list"}
	some group in rule.apiGroups
	group in {"*", ""}
}

findings contains {
	"at": binding.at,
	"path": ["roleRef", "name"],
	"key": [subject.kind, subject.name],
	"title": sprintf("%s becomes %s", [text.subject(subject), text.code("cluster-admin")]),
	"related": [{"at": binding.at, "path": ["subjects", i], "message": "It is bound here."}],
} if {
	some binding in input.objects
	binding.kind == "ClusterRoleBinding"
	binding.body.roleRef.name == "cluster-admin"
	some i, subject in binding.body.subjects
}

findings contains {
	"at": binding.at,
	"path": ["subjects", i],
	"title": sprintf("Anyone gets %s without signing in", [text.code(binding.body.roleRef.name)]),
	"fix": "Bind it to a group of users, or to a ServiceAccount.",
} if {
	some binding in input.objects
	binding.kind in {"RoleBinding", "ClusterRoleBinding"}
	binding.body.roleRef.name in {"view", "edit", "admin"}
	some i, subject in binding.body.subjects
	subject.name in {"system:anonymous", "system:unauthenticated"}
}

# Whoever may change workloads or roles can get at everything else.
broad(_, group, "*") if group in {"*", "", "apps", "rbac.authorization.k8s.io"}

broad("ClusterRole", group, "secrets") if group in {"*", ""}

reach(group, resource) := "Secrets" if {
	resource == "secrets"
} else := "every resource" if {
	group in {"*", ""}
} else := sprintf("all of %s", [text.code(group)])
