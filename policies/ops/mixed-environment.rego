# METADATA
# title: One environment's overlay holds another's value
# description: >-
#   An overlay that was copied from another environment keeps that one's name in a setting, a host or a secret's path,
#   and talks to the wrong systems. So does an Argo CD or Flux object that deploys another environment's folder.
#   Some sharing is deliberate, so this is a note. It is a warning when a change writes a sibling's name, be that an
#   environment, a cluster or an application, into a place of a YAML or HCL file where each sibling has its own.
# custom:
#   plans: false
#   severity: note
#   fix: Check that this environment is meant to use it.
package planreview.rules.ops["mixed-environment"]

import data.planreview.lib.siblings
import data.planreview.lib.text

names := {
	"dev": "dev", "develop": "dev", "development": "dev",
	"stg": "staging", "stage": "staging", "staging": "staging",
	"prd": "prod", "prod": "prod", "production": "prod",
}

environments(words) := {names[word] | some word in regex.split(`[^a-z]+`, lower(words))}

own := environments(input.target.path)

settings contains {"at": variable.at, "path": [], "name": variable.name, "text": variable.text} if {
	some workload in input.workloads
	some container in workload.containers
	some variable in container.env
}

settings contains {"at": thing.at, "path": ["data", name], "name": name, "text": value} if {
	some thing in input.objects
	thing.kind == "ConfigMap"
	some name, value in thing.body.data
	is_string(value)
	count(value) < 200
}

settings contains {"at": thing.at, "path": array.concat(["spec"], path), "name": "key", "text": value} if {
	some thing in input.objects
	thing.kind == "ExternalSecret"
	walk(thing.body.spec, [path, value])
	is_string(value)
	path[count(path) - 1] == "key"
}

borrowed contains value if {
	some value in input.changes.slips.odd
	value.oddity == "borrowed"
}

findings contains {
	"at": value.at,
	"severity": text.choose(value.doubtful, "note", "warning"),
	"title": sprintf("%s names %s in a file for %s", [
		text.code(value.field),
		text.code(value.other),
		text.code(value.own),
	]),
	"detail": sprintf("Its value is %s. Each sibling has its own name here: %s.", [
		text.code(value.text),
		siblings.shown(value.siblings, value.count),
	]),
	"related": siblings.evidence(value.siblings, "This is a sibling."),
} if {
	some value in borrowed
}

findings contains {
	"at": setting.at,
	"path": setting.path,
	"title": sprintf("%s names %s in a %s overlay", [text.code(setting.name), concat("", found), concat("", own)]),
	"detail": sprintf("Its value is %s.", [text.code(setting.text)]),
} if {
	count(own) == 1
	some setting in settings

	# These pick a framework's mode, which is production nearly everywhere, and .dev is a top-level domain.
	not regex.match(`^(NODE|RAILS|RACK|MIX|FLASK|ASPNETCORE|DOTNET)_ENV`, setting.name)
	found := environments(regex.replace(setting.text, `\.dev\b([/:]|$)|^/dev/|letsencrypt-\w+`, ""))
	count(found) == 1
	found != own
	not setting.text in {value.text | some value in borrowed}
}

findings contains {
	"at": source.path.at,
	"title": sprintf("%s deploys a %s overlay", [text.subject(source.owner), concat("", found)]),
	"detail": sprintf("Its path is %s.", [text.code(source.path.text)]),
} if {
	some source in input.sources
	named := environments(source.owner.name)
	found := environments(source.path.text)
	[count(named), count(found)] == [1, 1]
	found != named
	every value in borrowed {
		not endswith(trim_right(value.text, "/"), source.path.text)
	}
}
