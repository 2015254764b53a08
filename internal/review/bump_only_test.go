package review

import (
	"testing"

	"github.com/planreview/planreview/internal/policy"
)

func TestImageBumpOnlyGoesByEveryChangedLine(t *testing.T) {
	t.Parallel()
	pod := func(image string) []byte {
		return []byte("apiVersion: v1\nkind: Pod\nmetadata: {name: api}\nspec:\n  containers:\n    - name: api\n      image: " + image +
			"\n      env:\n        - {name: SCHEMA, value: 1.0.0}\n")
	}
	base := policy.Files{
		"plain/pod.yaml":           pod("example.com/plain:1.0.0"),
		"base/pod.yaml":            pod("example.com/app:0.1.0"),
		"base/kustomization.yaml":  []byte("resources: [pod.yaml]\n"),
		"dev/kustomization.yaml":   []byte("resources: [../base]\nimages:\n  - name: example.com/app\n    newTag: 1.0.0\n"),
		"chart/Chart.yaml":         []byte("apiVersion: v2\nname: chart\nversion: 0.1.0\n"),
		"chart/values.yaml":        []byte("image:\n  repository: example.com/chart\n  tag: 1.0.0\nunused: 1.0.0\n"),
		"chart/templates/pod.yaml": pod(`"{{ .Values.image.repository }}:{{ .Values.image.tag }}"`),
		"infra/terraform.tfvars":   []byte("tag = \"1.0.0\"\n"),
		"infra/main.tf": []byte(`variable "tag" {}
resource "aws_ecs_task_definition" "api" {
  family                = "api"
  container_definitions = jsonencode([{ name = "api", image = "example.com/task:${var.tag}" }])
}
resource "aws_db_instance" "orders" {
  engine_version = "1.0.0"
}
`),
		"job.nomad.hcl": []byte("job \"api\" {\n  group \"api\" {\n    task \"api\" {\n      driver = \"docker\"\n      config {\n        image = \"example.com/job:1.0.0\"\n      }\n    }\n  }\n}\n"),
		"README.md":     []byte("It runs 1.0.0.\n"),
	}
	type edit [3]string
	plain, chart := edit{"plain/pod.yaml", "plain:1.0.0", "plain:1.1.0"}, edit{"chart/values.yaml", "tag: 1.0.0", "tag: 1.1.0"}
	task := edit{"infra/terraform.tfvars", "1.0.0", "1.1.0"}
	for name, c := range map[string]struct {
		edits []edit
		want  bool
	}{
		"a manifest":              {[]edit{plain}, true},
		"a new digest":            {[]edit{{"plain/pod.yaml", "plain:1.0.0", "plain:1.1.0@sha256:0123"}}, true},
		"an overlay":              {[]edit{{"dev/kustomization.yaml", "1.0.0", "1.1.0"}}, true},
		"a chart's values":        {[]edit{chart}, true},
		"a Terraform variable":    {[]edit{task}, true},
		"a Nomad job":             {[]edit{{"job.nomad.hcl", "1.0.0", "1.1.0"}}, true},
		"no image":                {[]edit{{"README.md", "1.0.0", "1.1.0"}}, false},
		"another registry":        {[]edit{{"plain/pod.yaml", "example.com/plain:1.0.0", "example.org/plain:1.1.0"}}, false},
		"more on the line":        {[]edit{{"plain/pod.yaml", "plain:1.0.0", "plain:1.1.0 # new"}}, false},
		"a variable that matches": {[]edit{{"plain/pod.yaml", "1.0.0", "1.1.0"}}, false},
		"a value that matches":    {[]edit{chart, {"chart/values.yaml", "unused: 1.0.0", "unused: 1.1.0"}}, false},
		"an engine that matches":  {[]edit{task, {"infra/main.tf", "1.0.0", "1.1.0"}}, false},
		"a text that matches":     {[]edit{plain, {"README.md", "1.0.0", "1.1.0"}}, false},
		"a line that goes":        {[]edit{plain, {"infra/main.tf", "  engine_version = \"1.0.0\"\n", ""}}, false},
	} {
		head := base
		for _, e := range c.edits {
			head = edited(t, head, e[0], e[1], e[2])
		}
		if out := reviewFiles(t, base, head, Options{}); out.ImageBumpOnly != c.want {
			t.Errorf("%s: got %t, with the images %+v", name, out.ImageBumpOnly, out.Images)
		}
	}
	bumped, script := edited(t, base, plain[0], plain[1], plain[2]), policy.Files{"run.sh": []byte("true\n")}
	if reviewFiles(t, base, bumped.With(script), Options{}).ImageBumpOnly || reviewFiles(t, base.With(script), bumped, Options{}).ImageBumpOnly {
		t.Error("a file that comes or goes passes for a bump")
	}
}
