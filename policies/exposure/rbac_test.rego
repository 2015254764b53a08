package planreview.rules.exposure.rbac_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.exposure.rbac as rule

granting(group) := {"objects": [given.thing("v1", "ClusterRole", {"rules": [{
	"apiGroups": [group],
	"resources": ["*"],
	"verbs": ["*"],
}]})]}

admin := {"roleRef": {"name": "cluster-admin"}, "subjects": [{"kind": "ServiceAccount", "name": "ci"}]}

test_a_full_wildcard_is_reported if {
	case := granting("*")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_an_operators_own_group_is_quiet if {
	case := granting("example.com")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_cluster_admin_is_reported if {
	case := {"objects": [given.thing("v1", "ClusterRoleBinding", admin)]}
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

reading(resource) := {"objects": [given.thing("v1", "ClusterRole", {"rules": [{
	"apiGroups": [""],
	"resources": [resource],
	"verbs": ["get", "list"],
}]})]}

test_reading_everything_is_reported if {
	case := reading("*")
	findings := rule.findings with input as case
	given.severities(findings) == ["default"]
}

test_reading_pods_is_quiet if {
	case := reading("pods")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

test_only_anonymous_viewers_are_reported if {
	every name, want in {"system:unauthenticated": ["default"], "system:authenticated": []} {
		body := {"roleRef": {"name": "view"}, "subjects": [{"kind": "Group", "name": name}]}
		case := {"objects": [given.thing("rbac.authorization.k8s.io/v1", "RoleBinding", body)]}
		findings := rule.findings with input as case
		given.severities(findings) == want
	}
}
