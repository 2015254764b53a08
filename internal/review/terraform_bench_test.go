package review

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/testrepo"
	"github.com/planreview/planreview/internal/tree"
)

// BenchmarkOneRootOf4000Files bumps an image in one of 160 roots of 25 files, read through git.
func BenchmarkOneRootOf4000Files(b *testing.B) {
	repo := testrepo.New(b)
	for root := range 160 {
		dir := fmt.Sprintf("environments/team-%d/", root)
		repo.Write(dir+"main.tf", fmt.Sprintf(`terraform {
  backend "s3" { key = "team-%d" }
}
locals { settings = jsondecode(file("settings.json"))[terraform.workspace] }
resource "aws_ecs_task_definition" "api" {
  container_definitions = jsonencode([{ name = "api", image = "shop/api:${local.settings.tag}" }])
}
`, root))
		repo.Write(dir+"settings.json", `{"dev": {"tag": "1.1.0", "port": 80}, "test": {"tag": "1.0.1", "port": 80}, "prod": {"tag": "1.0.0", "port": 80}}`)
		for file := range 24 {
			var text strings.Builder
			for n := range 16 {
				fmt.Fprintf(&text, `resource "aws_security_group" "group_%d_%d" {
  name = "team-%d"
  ingress {
    protocol    = "tcp"
    from_port   = local.settings.port
    to_port     = local.settings.port
    cidr_blocks = ["10.0.0.0/16"]
  }
}
`, file, n, root)
			}
			repo.Write(fmt.Sprintf("%spart-%d.tf", dir, file), text.String())
		}
	}
	base := repo.Commit()
	repo.Edit("environments/team-7/settings.json", "1.1.0", "1.2.0")
	head := repo.Commit()
	b.ReportAllocs()
	for b.Loop() {
		opened, err := tree.Open(b.Context(), repo.Dir)
		if err != nil {
			b.Fatal(err)
		}
		out, err := Git(b.Context(), opened, Revisions{Base: base, Head: head}, Options{})
		opened.Close()
		if err != nil || len(out.Images) != 1 || len(out.Targets) != 1 {
			b.Fatalf("the report is %+v: %v", out, err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "peak-MB")
}
