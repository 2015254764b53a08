package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/policy"
)

func jobWith(tag string) string {
	return "job \"web\" {\n  task \"app\" {\n    driver = \"docker\"\n    config {\n      image = \"shop/web:" + tag + "\"\n    }\n  }\n}\n"
}

// A file's text is its tag. The change takes the edited file from 2.0.0 to 1.0.0.
func TestWhichFileDecidesAJobsImage(t *testing.T) {
	const defaults, job = "ops/roles/web/defaults/main.yml", "jobs/web.nomad.hcl"
	for _, c := range []struct {
		edited string
		others map[string]string
		// want lists the environments that have a downgrade.
		want string
	}{
		{defaults, nil, `[""]`},
		{defaults, map[string]string{"ops/inventory/group_vars/all.yml": "3.0.0"}, `[]`},
		{defaults, map[string]string{"ops/inventories/prod/group_vars/all.yml": "3.0.0", "ops/inventories/test/group_vars/all.yml": ""}, `["test"]`},
		{defaults, map[string]string{"ops/molecule/default/group_vars/all.yml": "3.0.0", "other/inventory/group_vars/all.yml": "3.0.0"}, `[""]`},
		{"ops/inventory/group_vars/all.yml", nil, `[""]`},
		{"ops/inventory/group_vars/all.yml", map[string]string{"ops/playbooks/group_vars/all.yml": "3.0.0"}, `[]`},
		{"ops/staging/group_vars/all/main.yml", map[string]string{"ops/production/group_vars/all.yml": "3.0.0"}, `["staging"]`},
		{"ops/group_vars/web.yml", map[string]string{"ops/group_vars/all.yml": "3.0.0", "ops/group_vars/db.yml": ""}, `[""]`},
		{"ops/group_vars/web.yml", map[string]string{"ops/group_vars/db.yml": "3.0.0"}, `[]`},
		{"jobs/prod.vars.hcl", map[string]string{"jobs/dev.vars.hcl": "3.0.0"}, `["prod"]`},
		{"jobs/vars/prod.hcl", nil, `["prod"]`},
		{"jobs/api.vars.hcl", map[string]string{"jobs/api.nomad.hcl": ""}, `[]`},
	} {
		side := func(tag string) policy.Files {
			files := policy.Files{"ops/roles/web/templates/web.nomad.j2": []byte(jobWith("{{ tag }}")), job: []byte("variable \"tag\" {}\n" + jobWith("${var.tag}"))}
			set := func(name, tag string) {
				format := map[bool]string{true: "%s = %q\n", false: "%s: %q\n"}[strings.HasSuffix(name, ".hcl")]
				files[name] = fmt.Appendf(nil, format, map[bool]string{true: "other", false: "tag"}[tag == ""], tag)
			}
			set(defaults, "0.1.0")
			for name, other := range c.others {
				set(name, other)
			}
			set(c.edited, tag)
			return files
		}
		out := reviewFiles(t, side("2.0.0"), side("1.0.0"), Options{})
		got := []string{}
		for _, row := range out.Images {
			got = append(got, row.Environment)
		}
		if fmt.Sprintf("%q", got) != c.want || len(out.Findings) != len(got) || len(got) > 0 && out.Findings[0].File != c.edited {
			t.Errorf("%s beside %v gives %+v and %+v", c.edited, c.others, out.Images, out.Findings)
		}
	}
}

func TestAJobInJSONIsListedAsNotReviewed(t *testing.T) {
	out := reviewFiles(t, nil, policy.Files{
		"jobs/web.json":     []byte(`{"Job": {"ID": "web", "TaskGroups": []}}`),
		"jobs/nightly.json": []byte(`{"Job": {"Schedule": "daily"}}`),
	}, Options{})
	if len(out.Skipped) != 1 || out.Skipped[0].Target != "jobs/web.json" {
		t.Errorf("got %+v", out.Skipped)
	}
}
