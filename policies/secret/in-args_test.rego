package planreview.rules.secret["in-args_test"]

import data.planreview.rules.secret["in-args"] as rule

given(leak) := {"workloads": [{
	"platform": "kubernetes",
	"variant": "",
	"containers": [{"name": "api", "args": [{"at": "arg", "leak": leak}]}],
}]}

literal := {"form": "named", "name": "--token", "source": "", "from": null, "certain": true}

test_a_certain_literal_is_an_error if {
	some finding in rule.findings with input as given(literal)
	finding.severity == "error"
	contains(finding.detail, "`--token`")
}

test_an_expanded_secret_is_a_warning if {
	some finding in rule.findings with input as given(object.union(literal, {"form": "expanded", "source": "$(TOKEN)"}))
	finding.severity == "warning"
}

test_an_ordinary_argument_is_quiet if {
	count(rule.findings) == 0 with input as given(null)
}
