//go:build integration

package cli

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/testrepo"
)

var conftestFiles = map[string]string{
	"v1/main.rego": `package main

import data.lib.kube

deny contains sprintf("%s runs %s from an unknown registry", [input.metadata.name, c.image]) if {
	some c in kube.containers
	not strings.any_prefix_match(c.image, data.nested.registries)
}

# A failing function makes this undefined for 100m.
deny_cpu contains sprintf("%s asks for whole CPUs", [c.name]) if {
	some c in kube.containers
	to_number(c.resources.requests.cpu) >= 1
}

violation_tier_label contains {"msg": sprintf("%s has no tier", [input.metadata.name]), "extra": 1} if {
	input.kind in {"Deployment", "StatefulSet"}
	not input.metadata.labels.tier
}

warn contains sprintf("%s %s has %v replicas", [input.kind, input.metadata.name, input.spec.replicas]) if input.spec.replicas > 2

warn_service contains sprintf("Service %s opens %d ports", [input.metadata.name, count(input.spec.ports)]) if input.kind == "Service"

deny_short contains sprintf("%s of %s is too short", [key, input.metadata.name]) if {
	input.kind == "Secret"
	some key, value in input.data
	count(base64.decode(value)) < 10
}

denying contains "This is no rule's name"

exception contains ["tier_label", "service"] if input.metadata.name == "api"

exception contains [""] if input.metadata.name == "web"
`,
	"v1/lib.rego": "package lib.kube\n\ncontainers contains c if some c in input.spec.template.spec.containers\n",
	"v1/plan.rego": `package terraform.aws

deny contains sprintf("%s is destroyed", [r.address]) if {
	some r in input.resource_changes
	"delete" in r.change.actions
}

deny_weak contains sprintf("%s has a password of %d characters", [r.address, count(r.change.after.password)]) if {
	some r in input.resource_changes
	startswith(r.change.after.password, "hunter")
}

warn_version contains sprintf("Planned with %s for account %d", [input.terraform_version, input.variables.account.value])
`,
	"v1/whole.rego": `package whole

deny contains sprintf("Service %s has no Deployment", [service.contents.metadata.name]) if {
	some service in input
	service.contents.kind == "Service"
	every other in input { [other.contents.kind, other.contents.metadata.name] != ["Deployment", service.contents.metadata.name] }
}
`,
	"v0/main.rego": `package main

name = input.metadata.name

deny[msg] {
	input.kind = "Deployment"
	not input.spec.template.spec.securityContext.runAsNonRoot
	msg = sprintf("%s may run as root", [name])
}

warn[{"msg": msg}] {
	re_match("^Ingress|Route$", input.kind)
	msg := concat(" ", [input.kind, name, "is public"])
}
`,
	"data/nested/registries.yaml":   "registries: [ghcr.io/]\n",
	"k8s/overlays/prod/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {password: aHVudGVyMg==, token: YS1sb25nLWVub3VnaC12YWx1ZQ==}\n",
	"../plan.json": `{"format_version": "1.2", "terraform_version": "1.9.0", "variables": {"account": {"value": 9007199254}}, "planned_values": {}, "resource_changes": [
{"address": "aws_s3_bucket.logs", "type": "aws_s3_bucket", "name": "logs", "change": {"actions": ["delete"], "before": {}, "after": null}},
{"address": "aws_db_instance.a[0]", "type": "aws_db_instance", "name": "a", "change": {"actions": ["no-op"], "after": {"password": "hunter2hunter2"}, "after_sensitive": {"password": true}}}]}`,
}

// TestIntegrationConftest gives the same policies and flags to planreview and to conftest, and expects the same results.
func TestIntegrationConftest(t *testing.T) {
	conftest, kustomize := testrepo.Tool(t, "conftest"), testrepo.Tool(t, "kustomize")
	repo := testrepo.New(t)
	for _, file := range readCase(t, testdata+"/trees/shop.txtar").Files {
		repo.Write(file.Name, string(file.Data))
	}
	for name, text := range conftestFiles {
		repo.Write(name, text)
	}
	const overlay = "k8s/overlays/prod"
	repo.Edit(overlay+"/kustomization.yaml", "  - ../../base\n", "  - ../../base\n  - secret.yaml\n")
	built, err := exec.CommandContext(t.Context(), kustomize, "build", repo.Path(overlay)).Output()
	if err != nil {
		t.Fatal(err)
	}
	repo.Write("../built.yaml", string(built))

	for _, c := range []struct{ flags, theirs, ours string }{
		{"-p v1 -d data", "../built.yaml", overlay},
		{"-p v1 -d data", "../built.yaml", "-"},
		{"-p v0", "--rego-version v0 ../built.yaml", overlay},
		{"-p v1 -n whole --combine", "../built.yaml", overlay},
		{"-p v1 -n terraform.aws", "../plan.json", "../plan.json"},
		{"-p v1/plan.rego --all-namespaces", "../plan.json", "../plan.json"},
	} {
		t.Run(c.flags+" "+c.ours, func(t *testing.T) {
			oracle := exec.CommandContext(t.Context(), conftest, strings.Fields("test -o json "+c.flags+" "+c.theirs)...)
			oracle.Dir = repo.Dir
			want := conftestResults(t, finish(t, oracle))
			cmd := program(t, repo.Dir, strings.Fields("lint --format json "+c.flags+" "+c.ours)...)
			cmd.Stdin = strings.NewReader(string(built))
			var got []string
			for _, f := range reportOf(t, finish(t, cmd)).Findings {
				if f.Family() == "conftest" {
					got = append(got, string(f.Severity)+": "+f.Title)
				}
			}
			if slices.Sort(got); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("planreview says\n%s\nand conftest\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func conftestResults(t *testing.T, out outcome) []string {
	t.Helper()
	var files []struct{ Failures, Warnings []struct{ Msg string } }
	if err := json.Unmarshal([]byte(out.stdout), &files); err != nil {
		t.Fatalf("%v: %+v", err, out)
	}
	var results []string
	for _, file := range files {
		for severity, list := range map[report.Severity][]struct{ Msg string }{report.Error: file.Failures, report.Warning: file.Warnings} {
			for _, result := range list {
				results = append(results, string(severity)+": "+result.Msg)
			}
		}
	}
	slices.Sort(results)
	return results
}
