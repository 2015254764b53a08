package review

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/fetch"
	"github.com/planreview/planreview/internal/fetch/fetchtest"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/report"
)

// fetching reviews a change to one file, with an origin on loopback.
func fetching(t *testing.T, origin *fetchtest.Origin, files map[string]string, name, old, replacement string) *report.Report {
	t.Helper()
	base := policy.Files{}
	for file, text := range files {
		base[file] = []byte(strings.ReplaceAll(text, "HOST", origin.Host))
	}
	options := Options{Fetch: fetch.Options{Mode: fetch.On, CacheDir: t.TempDir(), Private: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}}
	return reviewFiles(t, base, edited(t, base, name, old, replacement), options)
}

// told sums a report up as its alarms with their lines, and the status of its one file.
func told(out *report.Report) string {
	var parts []string
	for _, f := range out.Findings {
		parts = append(parts, fmt.Sprintf("%s %s:%d", f.Rule, f.File, f.Line))
	}
	return strings.Join(append(parts, string(out.Files[0].Status)), ", ")
}

func TestAFetchedModuleIsReviewedLikeALocalOne(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	const queue = "variable \"name\" {}\nresource \"aws_sqs_queue\" \"this\" {\n  name = var.name\n  delay_seconds = %d\n}\n"
	origin.Commit("queue", "v1.0.0", map[string]string{"main.tf": fmt.Sprintf(queue, 5)})
	origin.Commit("queue", "v1.1.0", map[string]string{"main.tf": fmt.Sprintf(queue, 9)})
	origin.Commit("queue", "v2.0.0", map[string]string{"region.tf": "variable \"region\" {}\n"})
	files := map[string]string{"infra/main.tf": "module \"queue\" {\n  source = \"git::http://HOST/queue.git?ref=v1.0.0\"\n  name   = \"orders\"\n}\n"}
	for version, want := range map[string]string{
		"v1.1.0": "changes", "v2.0.0": "breaking/module-call infra/main.tf:2, changes", "v1.0.9": "ref/remote infra/main.tf:2, not_reviewed",
	} {
		out := fetching(t, origin, files, "infra/main.tf", "v1.0.0", version)
		text := render.Text(out, render.Options{})
		if told(out) != want || strings.Contains(text, ".fetched") || version == "v1.1.0" && !strings.Contains(text, "delay_seconds") {
			t.Errorf("%s gives %s, want %s:\n%s", version, told(out), want, text)
		}
	}
}

func TestOnlyTheLinesThatNameASourceEarnItTrust(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	origin.Put("/admin/a.yaml", []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"))
	for text, trusted := range map[string]bool{
		"resources:\n  - http://HOST/admin/a.yaml\n": true, "resources: []\n# - http://HOST/admin/a.yaml\n": false,
		"resources:\n  - http://HOST/admin/a.yaml.old\n": false, "resources: []\ncommonAnnotations: {docs: http://HOST/admin/a.yaml}\n": false,
	} {
		files := map[string]string{"other/kustomization.yaml": text, "k8s/kustomization.yaml": "resources: []\n"}
		fetching(t, origin, files, "k8s/kustomization.yaml", "[]", "["+origin.URL+"/admin/a.yaml]")
		if asked := len(origin.Requests()) > 0; asked != trusted {
			t.Errorf("with %q at the base, asked is %v", text, asked)
		}
	}
}

const webTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels: {helm.sh/chart: "web-{{ .Chart.Version }}"}
data:
  level: {{ .Values.KEY | quote }}
  token: {{ randAlphaNum 8 }}
`

// TestAFetchedChartIsRenderedWithTheRepositorysValues bumps one chart as each tool names it.
func TestAFetchedChartIsRenderedWithTheRepositorysValues(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	for version, key := range map[string]string{"1.0.0": "level", "1.0.1": "level", "1.1.0": "logLevel"} {
		files := map[string]string{"values.yaml": key + ": info\n", "templates/web.yaml": strings.ReplaceAll(webTemplate, "KEY", key)}
		origin.Chart("web", version, files)
		files["Chart.yaml"] = "{apiVersion: v2, name: web, version: " + version + "}\n"
		inFolder := map[string]string{}
		for name, text := range files {
			inFolder["charts/web/"+name] = text
		}
		origin.Commit("platform", version, inFolder)
	}
	const (
		release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: shop}\nspec:\n  interval: 1h\n  values: {level: debug}\n"
		source  = "apiVersion: source.toolkit.fluxcd.io/v1\nmetadata: {name: web, namespace: shop}\n"
		app     = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web, namespace: argocd}\nspec:\n  project: default\n  destination: {name: in-cluster, namespace: shop}\n"
	)
	for _, tool := range []struct {
		name, edited string
		files        map[string]string
	}{
		{"Flux", "apps/web.yaml", map[string]string{
			"apps/web.yaml":    release + "  chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: web}}}\n",
			"sources/web.yaml": source + "kind: HelmRepository\nspec: {interval: 1h, url: 'http://HOST/charts'}\n",
		}},
		{"an OCIRepository in another folder", "sources/web.yaml", map[string]string{
			"apps/web.yaml":    release + "  chartRef: {kind: OCIRepository, name: web}\n",
			"sources/web.yaml": source + "kind: OCIRepository\nspec: {interval: 1h, url: 'oci://HOST/charts/web', ref: {tag: 1.0.0}}\n",
		}},
		{"Argo CD", "apps/web.yaml", map[string]string{
			"apps/web.yaml": app + "  source: {repoURL: 'http://HOST/charts', chart: web, targetRevision: 1.0.0, helm: {valuesObject: {level: debug}}}\n",
		}},
		{"Argo CD with git", "apps/web.yaml", map[string]string{
			"apps/web.yaml": app + "  source: {repoURL: 'http://HOST/platform.git', path: charts/web, targetRevision: 1.0.0, helm: {valuesObject: {level: debug}}}\n",
		}},
		{"helmfile", "helmfile.yaml", map[string]string{
			"helmfile.yaml": "repositories: [{name: shop, url: 'http://HOST/charts'}]\nreleases:\n  - {name: web, chart: shop/web, version: 1.0.0, values: [{level: debug}]}\n",
		}},
		{"kustomize", "k8s/kustomization.yaml", map[string]string{
			"k8s/kustomization.yaml": "helmCharts:\n  - {name: web, repo: 'http://HOST/charts', version: 1.0.0, valuesInline: {level: debug}}\n",
		}},
		{"a dependency", "shop/Chart.yaml", map[string]string{
			"shop/Chart.yaml":  "apiVersion: v2\nname: shop\nversion: 0.1.0\ndependencies:\n  - {name: web, alias: front, repository: 'http://HOST/charts', version: 1.0.0}\n",
			"shop/values.yaml": "front: {level: debug}\n",
		}},
	} {
		for version, want := range map[string]string{"1.0.1": "", "1.1.0": "ref/chart-value", "1.0.9": "ref/remote"} {
			out := fetching(t, origin, tool.files, tool.edited, "1.0.0", version)
			var rules []string
			for _, f := range out.Findings {
				rules = append(rules, f.Rule)
			}
			text := render.Text(out, render.Options{})
			changesLevel := slices.ContainsFunc(out.Objects, func(o report.Object) bool { return o.Kind == "ConfigMap" })
			if strings.Join(rules, " ") != want || changesLevel != (version == "1.1.0") || strings.Contains(text, ".fetched") || version != "1.0.9" && len(out.Skipped) > 0 {
				t.Errorf("%s to %s gives %v, want %q:\n%s", tool.name, version, rules, want, text)
			}
		}
	}
}

func TestARangeIsResolvedAndOnlyWhatChangesIsFetched(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	for _, version := range []string{"1.0.0", "2.0.3"} {
		origin.Chart("web", version, map[string]string{"templates/web.yaml": strings.ReplaceAll(webTemplate, "KEY", "level")})
	}
	const app = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\nspec:\n  source: {repoURL: 'http://HOST/%s', chart: web, targetRevision: 1.x}\n"
	files := map[string]string{"apps/a.yaml": fmt.Sprintf(app, "a", "charts"), "apps/b.yaml": fmt.Sprintf(app, "b", "others")}
	out := fetching(t, origin, files, "apps/a.yaml", "1.x", "2.x")
	if len(out.Charts) != 1 || out.Charts[0].Resolved != "2.0.3" {
		t.Errorf("the rows of charts are %+v", out.Charts)
	}
	for _, request := range origin.Requests() {
		if strings.HasPrefix(request.URL.Path, "/others") {
			t.Errorf("%s was asked for", request.URL.Path)
		}
	}
}

func TestAFetchedFolderIsBuiltAsItsKustomizationSays(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	for version, level := range map[string]string{"v1": "info", "v2": "${LEVEL}"} {
		origin.Commit("platform", version, map[string]string{"deploy/web.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  level: " + level + "\n"})
	}
	files := map[string]string{"cluster/platform.yaml": `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: platform, namespace: flux-system}
spec: {interval: 1h, url: "http://HOST/platform.git", ref: {tag: v1}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: platform, namespace: flux-system}
spec: {interval: 1h, prune: true, path: ./deploy, targetNamespace: shop, sourceRef: {kind: GitRepository, name: platform}, postBuild: {substitute: {LEVEL: verbose}}}
`}
	out := fetching(t, origin, files, "cluster/platform.yaml", "tag: v1", "tag: v2")
	if text := render.Text(out, render.Options{}); told(out) != "changes" || !strings.Contains(text, "verbose") {
		t.Errorf("it gives %s:\n%s", told(out), text)
	}
}

func TestATerragruntUnitsModuleIsFetched(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	origin.Commit("queue", "v1", map[string]string{"main.tf": "variable \"name\" {}\nresource \"aws_sqs_queue\" \"this\" {\n  name = var.name\n}\n"})
	origin.Commit("queue", "v2", map[string]string{"region.tf": "variable \"region\" {}\n"})
	files := map[string]string{"prod/queue/terragrunt.hcl": "terraform {\n  source = \"git::http://HOST/queue.git?ref=v1\"\n}\ninputs = {\n  name = \"orders\"\n}\n"}
	if out := fetching(t, origin, files, "prod/queue/terragrunt.hcl", "ref=v1", "ref=v2"); len(out.Findings) != 1 || !strings.Contains(out.Findings[0].Message, "region") {
		t.Errorf("a new input gives %s", render.Text(out, render.Options{}))
	}
	if out := fetching(t, origin, files, "prod/queue/terragrunt.hcl", "orders", "sales"); !strings.Contains(render.Text(out, render.Options{}), "aws_sqs_queue.this") {
		t.Errorf("a new name gives %s", render.Text(out, render.Options{}))
	}
}

func TestASourceThatOneUserCannotFetchIsNotReviewed(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	for _, version := range []string{"v1", "v2"} {
		origin.Commit("platform", version, map[string]string{"deploy/web.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {release: " + version + "}\n"})
	}
	const user = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s}\nspec: {interval: 1h, prune: true, path: '%s', sourceRef: {kind: GitRepository, name: platform}}\n"
	for folder, want := range map[string]string{"./deploy": "changes", "./${FOLDER}": "not_reviewed"} {
		files := map[string]string{
			"sources/platform.yaml": "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: platform}\nspec: {interval: 1h, url: 'http://HOST/platform.git', ref: {tag: v1}}\n",
			"east/web.yaml":         fmt.Sprintf(user, "east", "./deploy"), "west/web.yaml": fmt.Sprintf(user, "west", folder),
		}
		if out := fetching(t, origin, files, "sources/platform.yaml", "tag: v1", "tag: v2"); told(out) != want {
			t.Errorf("a user of %s gives %s:\n%s", folder, told(out), render.Text(out, render.Options{}))
		}
	}
}

func TestALockFileDecidesADependencysVersion(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		origin.Chart("web", version, map[string]string{"templates/web.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {edition: 'of-" + version + "'}\n"})
	}
	files := map[string]string{
		"shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 0.1.0\ndependencies:\n  - {name: web, repository: 'http://HOST/charts', version: 1.x}\n",
		"shop/Chart.lock": "dependencies:\n  - {name: web, repository: 'http://HOST/charts', version: 1.0.0}\n",
	}
	out := fetching(t, origin, files, "shop/Chart.lock", "1.0.0", "1.1.0")
	if text := render.Text(out, render.Options{}); told(out) != "changes" || !strings.Contains(text, "of-1.1.0") || strings.Contains(text, "1.2.0") {
		t.Errorf("it gives %s:\n%s", told(out), text)
	}
}

func TestAFileOfValuesIsReadFromAFetchedChart(t *testing.T) {
	t.Parallel()
	origin := fetchtest.New(t)
	origin.Chart("web", "1.0.0", map[string]string{
		"values.yaml": "level: info\n", "values-loud.yaml": "level: verbose\n", "templates/web.yaml": strings.ReplaceAll(webTemplate, "KEY", "level"),
	})
	for tool, text := range map[string]string{
		"Argo CD": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n" +
			"  source: {repoURL: 'http://HOST/charts', chart: web, targetRevision: 1.0.0, helm: {valueFiles: [values.yaml]}}\n",
		"Flux": "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: web}\nspec: {url: 'http://HOST/charts'}\n---\n" +
			"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  interval: 1h\n" +
			"  chart: {spec: {chart: web, version: 1.0.0, valuesFiles: [values.yaml], sourceRef: {kind: HelmRepository, name: web}}}\n",
	} {
		out := fetching(t, origin, map[string]string{"apps/web.yaml": text}, "apps/web.yaml", "[values.yaml]", "[values.yaml, values-loud.yaml]")
		if text := render.Text(out, render.Options{}); told(out) != "changes" || !strings.Contains(text, "verbose") {
			t.Errorf("%s gives %s:\n%s", tool, told(out), text)
		}
	}
}
