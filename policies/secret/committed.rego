# METADATA
# title: A credential is committed in plain text
# description: >-
#   A Secret's base64 is no encryption, and ConfigMaps, chart values and Terraform files have none at all. Whoever
#   can read the repository, now or later, has the credential. SOPS files, SealedSecrets and placeholders are not
#   reported.
# custom:
#   severity: error
#   fix: Rotate it, and commit an ExternalSecret, a SealedSecret or a SOPS file instead.
package planreview.rules.secret.committed

import data.planreview.lib.text

findings contains {
	"at": credential.at,
	"severity": severity(credential),
	"title": sprintf("%s holds a credential in plain text", [text.subject(credential.owner)]),
	"detail": sprintf("It is %s.", [carrier(credential.leak)]),
	"fix": fix,
} if {
	some credential in input.credentials
}

default fix := ""

fix := "Rotate it, and take it from a secret manager or from a sensitive variable that is set outside git." if {
	input.target.kind == "terraform"
}

# Outside a Secret, only the value's name and looks say that it is one.
severity(credential) := "error" if {
	credential.leak.certain
	true in {credential.owner.kind == "Secret", credential.leak.form == "format"}
} else := "warning" if {
	true in {credential.leak.certain, credential.owner.kind == "Secret"}
} else := "note"

carrier(leak) := leak.name if {
	leak.form == "format"
} else := sprintf("in %s", [text.choose(regex.match(`^an? `, leak.name), leak.name, text.code(leak.name))])
