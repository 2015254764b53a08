# METADATA
# title: A credential reaches a machine's user data
# description: >-
#   Every process on the machine can read user data from the metadata service, and so can everyone who may describe the
#   instance or its template. A credential that is written out is also in git for good.
# custom:
#   severity: warning
#   fix: Pass the secret's name, and let the machine fetch it with its own identity when it starts.
package planreview.rules.secret["user-data"]

import data.planreview.lib.text

findings contains {
	"at": found.at,
	"severity": text.choose(found.leak.form == "traced", "warning", "error"),
	"title": sprintf("%s reaches the user data of `%s.%s`", [what(found.leak), found.owner.kind, found.owner.name]),
	"detail": text.sentences(["Any process on the machine can read it from the metadata service.", text.variant(found)]),
	"related": [{"at": found.leak.from, "message": "The secret comes from here."}],
} if {
	some found in input.terraform.user_data
}

what(leak) := text.code(leak.source) if {
	leak.form == "traced"
} else := "A written-out credential"
