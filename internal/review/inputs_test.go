package review

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/planreview/planreview/internal/format/all"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

// steeringEdits change each file of the tree "inputs" that steers a deployment, with a text that the report then has.
var steeringEdits = [][4]string{
	{"live/root.hcl", "-jobs", "-work", "prod-work"},
	{"live/prod/stage.hcl", `"prod"`, `"live"`, "live-2"},
	{"live/prod/api/terragrunt.hcl", "= 2", "= 3", "prod-3"},
	{"stacks/terragrunt.stack.hcl", "= 4", "= 5", "test-5"},
	{"infra/.terraform.lock.hcl", "1.4.0", "1.3.0", "image/downgrade"},
	{"helm/helmfile.yaml", "docs", "wiki", "Release/wiki"},
	{"helm/prod.yaml", "2.4.0", "2.5.0", "2.4.0 → 2.5.0"},
	{"helm/wiki.yaml.gotmpl", "/wiki:", "/docs:", "docs:2.4.0"},
	{"tools/helmfile.yaml.gotmpl", "8.5.1", "8.6.0", "8.5.1 → 8.6.0"},
	{"charts/wiki/Chart.lock", "19.1.0", "19.2.0", "`redis` is not fetched"},
	{"charts/wiki/.helmignore", "draft", "other", "ConfigMap/draft"},
	{"crds/widget.yaml", "integer", "string", "`size` must be a string"},
	{"tenants/east.json", "1.1.0", "1.3.0", "1.1.0 → 1.3.0"},
	{"tenants/west.yaml", "1.2.0", "1.3.0", "1.2.0 → 1.3.0"},
	{"portal/.argocd-source.yaml", "blue", "green", "portal-green"},
	{"clusters/home/settings.yaml", "home.ex", "house.ex", "notes.house.example.com"},
	{"notes/config.yaml", `"dark",`, `"dark"`, "build/embedded"},
	{"envs/east/login.yaml", "//east", "//west", "ops/mixed-environment"},
}

func TestSteeringFilesReadAlikeHoweverSaved(t *testing.T) {
	t.Parallel()
	clean := sharedTree(t, "inputs")
	for _, e := range steeringEdits {
		t.Run(e[0], func(t *testing.T) {
			t.Parallel()
			changed := edited(t, clean, e[0], e[1], e[2])
			want := render.Text(reviewFiles(t, clean, changed, Options{}), render.Options{})
			if !strings.Contains(want, e[3]) {
				t.Fatalf("no %q in:\n%s", e[3], want)
			}
			for _, forms := range [][2]string{{"CRLF", "UTF-16"}, {"UTF-16", "BOM"}} {
				base := clean.With(policy.Files{e[0]: resavings[forms[0]](e[0], clean[e[0]])})
				head := clean.With(policy.Files{e[0]: resavings[forms[1]](e[0], changed[e[0]])})
				if got := render.Text(reviewFiles(t, base, head, Options{}), render.Options{}); got != want {
					t.Errorf("%s:\n%s", forms, udiff.Unified("clean", "resaved", want, got))
				}
			}
			out := reviewFiles(t, clean, clean.With(policy.Files{e[0]: resavings["CRLF"](e[0], clean[e[0]])}), Options{})
			if len(out.Findings)+out.CountFiles(report.Changes)+out.CountFiles(report.NotReviewed) > 0 {
				t.Errorf("CRLF alone gives:\n%s", render.Text(out, render.Options{}))
			}
		})
	}
}

func TestSteeringFilesThatDoNotParseAreNamed(t *testing.T) {
	t.Parallel()
	clean := sharedTree(t, "inputs")
	for _, e := range steeringEdits {
		if path.Base(e[0]) == ".helmignore" {
			continue // Any line is a pattern.
		}
		out := reviewFiles(t, clean, clean.With(policy.Files{e[0]: append([]byte("```\n"), clean[e[0]]...)}), Options{})
		if !slices.ContainsFunc(out.Findings, func(f report.Finding) bool { return f.File == e[0] }) &&
			!slices.ContainsFunc(out.Skipped, func(s report.Skip) bool { return !s.Old && strings.Contains(s.Reason, e[0]) }) {
			t.Errorf("%s gives:\n%s", e[0], render.Text(out, render.Options{}))
		}
	}
}

// numbered repeats a text, with # standing for the number of each copy.
func numbered(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return b.String()
}

func TestExpansionsStopAtTheirLimits(t *testing.T) {
	t.Parallel()
	const set, helmfile, unit, notes = "argocd/tenants.yaml", "helm/helmfile.yaml", "live/prod/api/terragrunt.hcl", "notes/config.yaml"
	list := "{list: {elements: [" + numbered(400, "{name: a#},") + "]}}"
	clean := sharedTree(t, "inputs")
	for _, e := range [][4]string{
		{set, "    - git:", "    - {selector: {matchLabels: {a: b}}, matrix: {generators: [" + list + "," + list + "]}}\n    - git:", "too many combinations"},
		{set, "tenants/*", "tenants/" + strings.Repeat("{e,e}", 40), "too many combinations"},
		{set, "  template:", "    - list: {elements: [{name: a, tag: " + strings.Repeat("1", 9000) + "}]}\n  templatePatch: '" + strings.Repeat("{{.tag}}", 9000) + "'\n  template:", "too much text"},
		{helmfile, "- environments.yaml", "- helmfile.yaml\n  - helmfile.yaml", "more than 32 bases"},
		{helmfile, "releases:\n", "releases:\n" + numbered(2001, "  - {name: a#, chart: a/b}\n"), "more than 2000 releases"},
		{"helm/environments.yaml", "  prod:", numbered(300, "  e#: {}\n") + "  prod:", "more than 256 environments"},
		{"helm/wiki.yaml.gotmpl", ".Values.tag", `repeat 17000000 "a"`, "more than 16 MB"},
		{notes, "${DOMAIN}", strings.Repeat("${A:=", 40) + strings.Repeat("}", 40), "nest more than 32 deep"},
		{notes, "${DOMAIN}", strings.Repeat("${DOMAIN//e/", 30) + "ee" + strings.Repeat("}", 30), "more than 16 MB"},
		{unit, "terraform {", numbered(300, "include \"a#\" {\n  path = \"../stage.hcl\"\n}\n") + "terraform {", "read too many others"},
		{"stacks/terragrunt.stack.hcl", "unit ", numbered(500, "unit \"a#\" {\n  path = \"a#\"\n}\n") + "unit ", "more than 500 units"},
	} {
		t.Run(e[3], func(t *testing.T) {
			t.Parallel()
			out := reviewFiles(t, clean, edited(t, clean, e[0], e[1], e[2]), Options{})
			if !slices.ContainsFunc(out.Skipped, func(s report.Skip) bool {
				return !s.Old && s.Code == string(model.Limit) && strings.Contains(s.Reason, e[3])
			}) {
				t.Errorf("it gives:\n%.2000s", render.Text(out, render.Options{}))
			}
		})
	}
}

func TestDeployersThatMultiplyEndTheRun(t *testing.T) {
	t.Parallel()
	const deployer = "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: '${N}a#'}\n" +
		"spec: {path: ./%s, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {N: '${N}a#'}}}\n"
	head := policy.Files{"leaf/a.yaml": []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n")}
	head["clusters/a/a.yaml"] = []byte(strings.ReplaceAll(numbered(150, fmt.Sprintf(deployer, "middle")), "${N}", ""))
	head["middle/a.yaml"] = []byte(numbered(150, fmt.Sprintf(deployer, "leaf")))
	_, err := Change(t.Context(), tree.Compare(tree.Memory(nil), tree.Memory(head)), Options{Formats: all.Formats})
	if err == nil || !strings.Contains(err.Error(), "deployers multiply") {
		t.Errorf("the error is %v", err)
	}
}

func TestHelmfileValuesThatShowInAChartAreReviewed(t *testing.T) {
	t.Parallel()
	clean := sharedTree(t, "inputs")
	if out := reviewFiles(t, clean, edited(t, clean, "helm/wiki.yaml.gotmpl", "/wiki:", "/docs:"), Options{}); out.CountFiles(report.Changes) != 1 {
		t.Errorf("it gives:\n%s", render.Text(out, render.Options{}))
	}
}
