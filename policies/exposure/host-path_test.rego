package planreview.rules.exposure["host-path_test"]

import data.planreview.lib.fixtures_test as given
import data.planreview.rules.exposure["host-path"] as rule

mounting(path) := given.workload({"host_mounts": [{"at": "path", "text": path}]})

test_the_docker_socket_is_a_warning if {
	case := mounting("/var/run/docker.sock")
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_the_root_is_a_warning if {
	case := mounting("/")
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_data_folder_is_a_note if {
	case := mounting("/srv/media")
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}

test_the_time_zone_is_quiet if {
	case := mounting("/etc/localtime")
	findings := rule.findings with input as case
	given.severities(findings) == []
}

gaining(platform, path) := object.union(mounting(path), {"changes": {"containers": [{
	"platform": platform,
	"before": {"host_mounts": []},
	"after": {"host_mounts": [{"text": path}]},
}]}})

test_a_task_that_gains_a_system_folder_is_a_warning if {
	case := gaining("nomad", "/var/log")
	findings := rule.findings with input as case
	given.severities(findings) == ["warning"]
}

test_a_task_that_gains_a_data_folder_is_a_note if {
	case := gaining("nomad", "/srv/media")
	findings := rule.findings with input as case
	given.severities(findings) == ["note"]
}
