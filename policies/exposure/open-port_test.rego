package planreview.rules.exposure["open-port_test"]

import data.planreview.rules.exposure["open-port"] as rule

given(from, to) := {"openings": [{
	"at": "cidr", "owner": {"kind": "aws_security_group", "name": "db"}, "source": "::/0",
	"protocol": "tcp", "from": from, "to": to, "ports": [],
}]}

test_a_range_names_what_it_holds if {
	some finding in rule.findings with input as given(5400, 5435)
	finding.title == "`aws_security_group.db` opens PostgreSQL (5432) to the internet"
}

test_https_is_quiet if {
	count(rule.findings) == 0 with input as given(443, 443)
}
