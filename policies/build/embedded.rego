# METADATA
# title: A file or script inside a value does not parse
# description: >-
#   Nothing that deploys a ConfigMap, a chart's values, a Nomad template or user data looks inside them, so the mistake
#   shows only when the program starts or reloads. YAML, JSON, TOML, XML, shell, nginx and ModSecurity are parsed where the
#   change alters them, and checked for a key or ID that is defined twice. What a template fills in is unknown.
# custom:
#   plans: false
#   severity: warning
#   fix: Correct the syntax on this line or near it.
package planreview.rules.build.embedded

import data.planreview.lib.text

findings contains {
	"at": fault.at,
	"key": fault.cause,
	"title": sprintf("%s is %s valid %s", [subject(fault), text.choose(fault.parsed, "no longer", "not"), noun(fault)]),
	"detail": sprintf("Its reader would refuse it: %s.", [fault.cause]),
} if {
	some fault in input.embedded_faults
	fault.repeats == ""
}

findings contains {
	"at": fault.at,
	"title": sprintf("%s has %s twice", [subject(fault), repeated(fault)]),
	"detail": text.choose(fault.repeats == "key", "Its reader refuses that, or drops one of them.", "Its reader refuses that."),
	"fix": "Rename one of the two, or join them.",
	"related": [{"at": at, "message": "This is the other one.", "context": true} | at := fault.other; at != null],
} if {
	some fault in input.embedded_faults
	fault.repeats != ""
}

subject(fault) := sprintf("The %s of %s", [text.choose(fault.language == "shell", "script", "text"), text.code(fault.name)])

noun(fault) := sprintf("%s configuration", [fault.language]) if {
	fault.language in {"nginx", "ModSecurity"}
} else := fault.language

repeated(fault) := sprintf("one %s", [fault.repeats]) if fault.repeated == ""

repeated(fault) := sprintf("the %s %s", [fault.repeats, text.code(fault.repeated)]) if fault.repeated != ""
