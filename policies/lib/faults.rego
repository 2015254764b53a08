# METADATA
# description: Turns the faults that a loader found into findings.
package planreview.lib.faults

import data.planreview.lib.text

# of returns a finding for each fault of one tool.
of(tool, title) := {object.union(finding, doubt(fault)) |
	some fault in input.faults
	fault.tool == tool
	finding := {
		"at": fault.at,
		"title": title,
		"detail": fault.cause,
		"fix": fault.fix,
		"subject": object.get(fault, "subject", ""),
		"group": text.choose(object.get(fault, "code", "") == "stray_patch", "patches", ""),
		"related": array.flatten([
			[{"at": at, "message": "This has the same fault.", "context": true} | some at in fault.related],
			[{"at": at, "message": "It conflicts with this."} | some at in fault.causes],
			[{"at": at, "message": "The declaration stood here."} | at := fault.before; at != null],
		]),
	}
}

doubt(fault) := {"severity": "warning"} if {
	fault.doubtful
} else := {}
