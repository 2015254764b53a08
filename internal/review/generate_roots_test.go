//go:build linux

package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/testrepo"
)

// manyRoots returns a repository whose last commit bumps an image in one of its Terraform roots, of 25 files each.
func manyRoots(b *testing.B, roots int) *testrepo.Repo {
	b.Helper()
	repo := testrepo.New(b)
	for root := range roots {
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
	repo.Commit()
	repo.Edit("environments/team-7/settings.json", "1.1.0", "1.2.0")
	repo.Commit()
	return repo
}
