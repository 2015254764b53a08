package planreview.rules.build.embedded_test

import data.planreview.rules.build.embedded as rule

fault := {"at": "text", "name": "a.json", "language": "JSON", "cause": "", "repeats": "", "repeated": "", "parsed": false}

titles(fields) := {finding.title | some finding in rule.findings with input.embedded_faults as [object.union(fault, fields)]}

test_the_base_is_evidence if {
	titles({"parsed": true}) == {"The text of `a.json` is no longer valid JSON"}
}

test_a_repeat_is_named_where_it_may_be if {
	titles({"repeats": "key", "repeated": "a"}) == {"The text of `a.json` has the key `a` twice"}
	titles({"repeats": "key"}) == {"The text of `a.json` has one key twice"}
}
