package planreview.rules.exposure.traefik_test

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.exposure.traefik as rule

job(repository, args, env) := given.workload({
	"image": {"repository": repository},
	"args": [{"at": arg, "text": arg} | some arg in args],
	"env": [{"at": name, "name": name, "text": value} | some name, value in env],
})

test_a_provider_publishes_by_default if {
	case := job("traefik", ["--providers.consulCatalog"], {})
	findings := rule.findings with input as case
	count(findings) == 1
}

test_a_variable_is_read_too if {
	case := job("docker.io/library/traefik", [], {"TRAEFIK_API_INSECURE": "true"})
	findings := rule.findings with input as case
	count(findings) == 1
}

test_a_value_may_be_the_next_argument if {
	case := job("traefik", ["--api.insecure", "false"], {})
	findings := rule.findings with input as case
	count(findings) == 0
}

test_constraints_narrow_it if {
	case := job("traefik", ["--providers.nomad", "--providers.nomad.constraints=x"], {})
	findings := rule.findings with input as case
	count(findings) == 0
}

test_an_unknown_argument_may_narrow_it if {
	case := job("traefik", ["--providers.nomad=true", "«unknown»"], {})
	findings := rule.findings with input as case
	count(findings) == 0
}

test_kubernetes_providers_publish_only_routes if {
	case := job("traefik", ["--providers.kubernetesingress"], {})
	findings := rule.findings with input as case
	count(findings) == 0
}

test_another_program_is_not_judged if {
	case := job("traefik/whoami", ["--api.insecure"], {})
	findings := rule.findings with input as case
	count(findings) == 0
}

test_either_switch_may_be_the_cause if {
	case := job("traefik", ["--providers.nomad", "--providers.nomad.exposedByDefault=true"], {})
	some finding in rule.findings with input as case
	finding.at == "--providers.nomad"
	finding.related[0].at == "--providers.nomad.exposedByDefault=true"
}
