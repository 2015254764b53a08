//go:build integration && linux

package cli

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	fake "github.com/planreview/planreview/internal/github/githubtest"
	"github.com/planreview/planreview/internal/testrepo"
)

func mustRun(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testrepo.Tool(t, program), args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

// pathWithoutPlanreview keeps a developer's own planreview from standing in.
func pathWithoutPlanreview() string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "planreview"))
		return err == nil
	}), ":")
}

// TestIntegrationActionUnderAct runs action.yml itself, twice: once it builds its source, and then it finds the build.
func TestIntegrationActionUnderAct(t *testing.T) {
	act := testrepo.Tool(t, "act")
	w := newWorkflow(t)
	w.pushManifest(fake.Leaking)
	w.checkout.Write("k8s/my plans/orders.json", fake.Plan)
	source, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	w.checkout.Write(".github/workflows/review.yml", `on: pull_request
jobs:
  review:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        env: [prod]
    steps:
      - run: cp -R "$CHECKOUT/." . && ln -s "$SOURCE" planreview
      - id: first
        uses: ./planreview
        with:
          fail-on: never
          working-directory: k8s
          plans: |
            my plans/*.json
      - id: second
        uses: ./planreview
        continue-on-error: true
        with:
          publish: comment
          fetch: cached
          scope: $(echo pasted) "it's"
      - run: |
          echo "first: ${{ steps.first.outputs.errors }} errors, ${{ steps.first.outputs.destroys }} destroyed"
          echo "second: ${{ steps.second.outcome }}"
          head -1 "${{ steps.first.outputs.markdown-file }}"
          test -s "${{ steps.first.outputs.json-file }}" -a -s "${{ steps.first.outputs.sarif-file }}"
`)
	cache := t.TempDir()
	// A stand-in for actions/cache, which act would otherwise clone.
	keeper := testrepo.New(t)
	keeper.Write("action.yml", "inputs: {path: {}, key: {}, restore-keys: {}}\nruns: {using: composite, steps: [{shell: bash, run: 'echo keeps ${{ inputs.path }}'}]}\n")
	keeper.Commit()
	args := []string{
		"pull_request", "--local-repository", "actions/cache@v5=" + keeper.Dir, "-P", "ubuntu-latest=-self-hosted", "--eventpath", w.env["GITHUB_EVENT_PATH"], "--secret", "GITHUB_TOKEN",
		"--no-cache-server", "--action-offline-mode", "--action-cache-path", cache, "--container-daemon-socket", "-",
		"--env", "CHECKOUT=" + w.checkout.Dir, "--env", "SOURCE=" + source,
		"--github-instance", strings.TrimPrefix(w.URL, "http://"),
	}
	for _, name := range []string{"GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_REPOSITORY"} {
		args = append(args, "--env", name+"="+w.env[name])
	}
	cmd := exec.CommandContext(t.Context(), act, args...)
	cmd.Dir = w.checkout.Dir
	cmd.Env = append(os.Environ(), "GITHUB_TOKEN="+w.token, "ACT_DISABLE_VERSION_CHECK=1", "XDG_CONFIG_HOME="+cache,
		"DOCKER_HOST=unix://"+filepath.Join(cache, "none.sock"), "PATH="+pathWithoutPlanreview())
	got := finish(t, cmd)
	if got.status != 0 {
		t.Fatalf("act exits %d\n%s%s", got.status, got.stdout, got.stderr)
	}
	mustMention(t, got.stdout, "first: 2 errors, 1 destroyed", "second: failure", "/planreview-cache/public", "| ### ❌ 2 errors")
	if used := regexp.MustCompile(`Using \S+/source/\S+`).FindAllString(got.stdout, -1); len(used) != 2 || used[0] != used[1] {
		t.Errorf("the steps used %q", used)
	}
	comments := w.Comments(7, fake.ActionsBot)
	if check := onlyOne(t, w.Checks("")); len(comments) != 2 || check.Name != "planreview / review (prod, k8s)" {
		t.Fatalf("the check is %q, and the comments are %q", check.Name, comments)
	}
	mustMention(t, comments[1], "%24%28echo+pasted%29")
}

func TestIntegrationActionInstallsARelease(t *testing.T) {
	testrepo.Tool(t, "curl")
	w := newWorkflow(t)
	w.Origin.Git("tag", "-a", "-m", "release", "v1.2.3")
	w.Origin.Git("tag", "v1")
	w.Origin.Git("update-server-info")
	name := "planreview_v1.2.3_linux_" + runtime.GOARCH + ".tar.gz"
	release := testrepo.New(t)
	release.Write("planreview", "the released program")
	mustRun(t, release.Dir, "tar", "--mode=755", "-czf", name, "planreview")
	sums := fmt.Sprintf("%x  other.zip\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256([]byte(w.read(release.Path(name)))), name)
	release.Write("checksums.txt", sums)
	// The Action's own repository is public.
	public := http.NewServeMux()
	public.Handle("/acme/planreview.git/", http.StripPrefix("/acme/planreview.git", http.FileServer(http.Dir(w.Origin.Path(".git")))))
	public.Handle("/acme/planreview/releases/download/v1.2.3/", http.StripPrefix("/acme/planreview/releases/download/v1.2.3", http.FileServer(http.Dir(release.Dir))))
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, _ http.Handler) { public.ServeHTTP(rw, r) })

	install := func(ref, path string) (outcome, string) {
		w.runnerTemp = t.TempDir()
		output := w.write("output", nil)
		cmd := exec.CommandContext(t.Context(), testrepo.Tool(t, "bash"), "../action/install.sh")
		cmd.Env = []string{
			"PATH=" + path, "ACTION_REF=" + ref, "ACTION_REPOSITORY=acme/planreview", "GITHUB_SERVER_URL=" + w.URL, "GITHUB_OUTPUT=" + output,
			"GITHUB_ACTION_PATH=" + t.TempDir(), "RUNNER_TEMP=" + w.runnerTemp, "RUNNER_OS=Linux", "RUNNER_ARCH=" + strings.ToUpper(runtime.GOARCH),
		}
		return finish(t, cmd), strings.TrimSpace(strings.TrimPrefix(w.read(output), "program="))
	}
	var installed string
	for _, ref := range []string{"v1.2.3", "v1", w.base} {
		got, program := install(ref, pathWithoutPlanreview())
		if installed = program; got.status != 0 || w.read(program) != "the released program" {
			t.Fatalf("%s: %+v", ref, got)
		}
	}
	release.Write(name, "something else")
	if got, program := install("v1.2.3", pathWithoutPlanreview()); got.status == 0 || program != "" || !strings.Contains(got.stdout, "does not match its checksum") {
		t.Errorf("a changed archive gives %q and %+v", program, got)
	}
	if _, program := install("v1.2.3", filepath.Dir(installed)+":"+pathWithoutPlanreview()); program != installed {
		t.Errorf("with one on PATH it uses %q", program)
	}
}

// TestIntegrationDocumentedWorkflows lints each whole workflow in the docs, against the Action's real inputs and outputs.
func TestIntegrationDocumentedWorkflows(t *testing.T) {
	w := newWorkflow(t)
	w.Origin.Write("action.yml", w.read("../../action.yml"))
	ours := regexp.MustCompile(`planreview/planreview@\S+`)
	for _, page := range []string{"action", "app", "recipes"} {
		workflows := regexp.MustCompile("(?s)```yaml\n((?:#[^\n]*\n)?name:.*?)```").FindAllStringSubmatch(w.read("../../docs/"+page+".md"), -1)
		if len(workflows) == 0 {
			t.Errorf("docs/%s.md has no workflow", page)
		}
		for i, workflow := range workflows {
			w.Origin.Write(fmt.Sprintf(".github/workflows/%s-%d.yml", page, i), ours.ReplaceAllString(workflow[1], "./"))
		}
	}
	mustRun(t, w.Origin.Dir, "actionlint")
}
