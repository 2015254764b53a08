package planreview.rules.secret["user-data_test"]

import data.planreview.rules.secret["user-data"] as rule

given(form) := {"terraform": {"user_data": [{
	"at": "line", "owner": {"kind": "aws_instance", "name": "a"}, "variant": "",
	"leak": {"form": form, "source": "var.token", "from": null},
}]}}

test_a_literal_is_an_error if {
	some finding in rule.findings with input as given("named")
	finding.severity == "error"
}

test_a_traced_secret_is_a_warning_that_names_its_source if {
	some finding in rule.findings with input as given("traced")
	finding.severity == "warning"
	contains(finding.title, "`var.token`")
}
