package planreview.rules.ref["sub-path_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.ref["sub-path"] as rule

test_the_path_and_the_key_are_named if {
	mount := {
		"at": "mount", "from": given.subject("Deployment", "web"), "path": "/etc/web.conf", "key": "web.conf",
		"to": given.subject("ConfigMap", "web"),
	}
	findings := rule.findings with input as {"links": {"folder_mounts": [mount]}}
	{[finding.title, finding.detail] | some finding in findings} == {[
		"Deployment `web` gets a folder at `/etc/web.conf`",
		"ConfigMap `web` has the key `web.conf`, and is mounted whole.",
	]}
}
