# METADATA
# title: Two resources claim one name in the cloud
# description: >-
#   They have the same type, account, region and parent, so the apply fails because the name is taken, or each apply
#   undoes the other. Other roots are compared when their providers name the same account, or they are Terragrunt
#   units of one folder.
# custom:
#   plans: false
#   severity: warning
#   fix: Give each a name of its own, or keep one and refer to it.
package planreview.rules.build["duplicate-name"]

import data.planreview.lib.text

findings contains {
	"at": clash.at,
	"key": clash.name,
	"group": cause(clash),
	"title": sprintf("Two %s resources have the same %s", [text.code(clash.type), text.code(clash.argument)]),
	"detail": sprintf("%s and %s%s both claim %s%s.", [
		text.code(clash.address),
		text.code(clash.other.address),
		text.choose(clash.root == "", "", sprintf(" in %s", [text.code(clash.root)])),
		text.code(clash.name),
		text.choose(count(clash.within) == 0, "", sprintf(", with the same %s", [text.codes(clash.within)])),
	]),
	"related": [{"at": clash.other.at, "message": "This claims it too.", "context": clash.root != ""}],
} if {
	some clash in input.terraform.name_clashes
}

# Two instances of a module that are given one name clash in all their resources.
cause(clash) := concat(" ", [clash.root, clash.module, clash.other.module]) if {
	clash.module != ""
	clash.other.module != ""
	clash.module != clash.other.module
} else := concat(" ", [clash.type, clash.name])
