package planreview.rules.breaking["variable-removed_test"]

import data.planreview.rules.breaking["variable-removed"] as rule

severities(fields) := found if {
	removed := object.union(
		{
			"before": {"at": "old", "name": "domains", "setters": []},
			"after": null, "stale": [], "used": true, "outlived": true, "repeats": [],
		},
		fields,
	)
	found := {f.severity | some f in rule.findings} with input.changes.terraform.removed_variables as [removed]
}

set_by(passed_on) := {"setters": [{"at": "line", "file": "Makefile", "passed_on": passed_on}]}

test_unseen_callers_get_a_warning if severities({}) == {"warning"}

test_an_unused_variable_is_quiet if severities({"used": false}) == set()

test_a_value_removed_with_it_is_quiet if severities({"before": set_by(false)}) == set()

test_a_feature_removed_whole_is_a_note if severities({"outlived": false}) == {"note"}

test_lost_instances_are_an_error if severities({"before": set_by(true), "repeats": ["a.b"]}) == {"error"}
