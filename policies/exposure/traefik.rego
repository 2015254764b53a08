# METADATA
# title: Traefik publishes more than it was asked to
# description: >-
#   Traefik's Nomad, Consul, Docker, Swarm and ECS providers give every service a route unless exposedByDefault is
#   false or constraints narrow them. Its insecure API shows every route and backend to whoever reaches the port.
# custom:
#   severity: warning
#   fix: Turn `api.insecure` off, and reach the dashboard through a router with authentication.
package planreview.rules.exposure.traefik

import data.planreview.lib.text

labels := {"nomad": "Nomad", "consulcatalog": "Consul", "docker": "Docker", "swarm": "Swarm", "ecs": "ECS"}

findings contains {
	"at": option.at,
	"key": option.name,
	"title": sprintf("Traefik publishes every %s service", [label]),
	"detail": text.sentences([
		"`exposedByDefault` is on, so each service gets a route, internal ones too.",
		text.variant(traefik),
	]),
	"fix": sprintf("Set `%s.exposedByDefault` to `false`, and tag what is public with `traefik.enable=true`.", [prefix]),
	"related": [{"at": other.at, "message": "This gives every service a route."} |
		some other in traefik.options
		other.name == concat(".", [prefix, "exposedbydefault"])
	],
} if {
	some traefik in instances
	some provider, label in labels
	prefix := concat(".", ["providers", provider])
	option := publishing(prefix, traefik.options)
}

findings contains {
	"at": option.at,
	"title": "Traefik serves its API without authentication",
	"detail": text.sentences([
		"With `api.insecure`, whoever reaches the `traefik` entry point sees every route and backend.",
		text.variant(traefik),
	]),
} if {
	some traefik in instances
	some option in traefik.options
	option.name == "api.insecure"
	on(option)
}

instances contains {"variant": workload.variant, "options": options(container)} if {
	some workload in input.workloads
	some container in workload.containers
	regex.match(`(^|/)traefik$`, program(container))
}

program(container) := container.image.repository if {
	container.image.repository != ""
} else := container.args[0].text

# options gives flags, variables and the keys of a file one spelling. A flag's value may be the next argument.
options(container) := array.flatten([
	[{"at": arg.at, "name": lower(parts[1]), "value": flag_value(parts[2], array.slice(container.args, i + 1, i + 2))} |
		some i, arg in container.args
		some parts in regex.find_all_string_submatch_n(`(?:^|\s)--([\w.]+)(=\S*)?`, arg.text, -1)
	],
	[{"at": v.at, "name": replace(lower(substring(v.name, 8, -1)), "_", "."), "value": v.text} |
		some v in container.env
		startswith(v.name, "TRAEFIK_")
	],
	[{"at": v.at, "name": lower(v.name), "value": v.text} | some v in container.settings],
	[{"at": arg.at, "name": "unknown", "value": ""} | some arg in container.args; arg.text == "«unknown»"],
])

flag_value(joined, next) := substring(joined, 1, -1) if {
	joined != ""
} else := next[0].text if {
	not startswith(next[0].text, "-")
} else := ""

on(option) if lower(option.value) in {"", "true", "{}"}

# publishing returns the switch that makes a provider publish everything.
# An address alone turns a provider on as well, but says nothing of what was meant.
publishing(prefix, given) := switches[0] if {
	exposed := concat(".", [prefix, "exposedbydefault"])
	switches := [option | some name in [prefix, exposed]; some option in given; option.name == name]
	every option in switches {
		on(option)
	}

	every option in given {
		not option.name in {"unknown", concat(".", [prefix, "constraints"])}
	}
}
