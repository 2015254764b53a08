package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	fake "github.com/planreview/planreview/internal/github/githubtest"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/testrepo"
)

const (
	plainPod     = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n    - {name: web, image: 'acme/web:1.0.0'}\n"
	warnOfPods   = "package main\n\nwarn contains \"No bare pods\" if input.kind == \"Pod\"\n"
	warnOfNobody = "package main\n\nwarn contains \"Never\" if input.kind == \"Nothing\"\n"
)

func reportOf(t *testing.T, out outcome) *report.Report {
	t.Helper()
	var r report.Report
	if err := json.Unmarshal([]byte(out.stdout), &r); err != nil {
		t.Fatalf("%v: %+v", err, out)
	}
	return &r
}

func TestABranchThatIsBehindGetsTodaysSetup(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Commit()
	repo.Git("checkout", "-q", "-b", "change")
	repo.Write("k8s/pod.yaml", plainPod)
	repo.Commit()
	repo.Git("checkout", "-q", "main")
	repo.Write("policy/pods.rego", warnOfPods)
	repo.Write(".planreview.yaml", "fail_on: warning\n")
	repo.Commit()
	bare := filepath.Join(t.TempDir(), "bare.git")
	repo.Git("clone", "-q", "--bare", ".", bare)

	out := finish(t, program(t, bare, "review", "--base", "main", "--head", "change", "--format", "json"))
	if r := reportOf(t, out); out.status != exitFindings || r.FailOn != report.FailOnWarning || r.Count(report.Warning) != 1 || len(r.Setup) != 0 {
		t.Errorf("got %+v", out)
	}
}

func TestActionTakesItsSetupFromTheBase(t *testing.T) {
	w := newWorkflow(t)
	w.Commit("", "policy/images.rego", "package main\n\nwarn contains input.spec.containers[_].image\n")
	w.Commit("", ".planreview.yaml", "fail_on: warning\n")
	head := w.Commit(w.Commit(w.base, fake.Manifest, fake.Bumped), ".planreview/policies/a.rego", warnOfNobody)
	w.push(head)

	w.run(exitFindings, "--output", "sarif=out.sarif")
	mustMention(t, w.comment(), "1 warning", "adds the policy file `.planreview/policies/a.rego`. That takes effect once it is merged")
	mustMention(t, w.read(w.checkout.Path("out.sarif")), "conftest/main.warn")
	if check := onlyOne(t, w.Checks(head)); check.Conclusion != "failure" {
		t.Errorf("check = %+v", check)
	}
	w.run(exitPass, "--fail-on", "error")
}

func TestAPolicyFlagFollowsTheTrustedSide(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Write("checks/pods.rego", warnOfPods)
	repo.Commit()
	repo.Write("checks/pods.rego", warnOfNobody)
	repo.Write("k8s/pod.yaml", plainPod)
	for side, warnings := range map[string]int{"base": 1, "head": 0} {
		r := reportOf(t, finish(t, program(t, repo.Path("k8s"), "review", "--policy", "../checks", "--settings-from", side, "--format", "json")))
		if r.Count(report.Warning) != warnings || len(r.Setup) != 1 || r.Setup[0].Applied != (side == "head") {
			t.Errorf("from the %s: %+v, %+v", side, r.Findings, r.Setup)
		}
	}
}

func TestSeveralFormatsInOneRun(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Write("k8s/pod.yaml", plainPod)
	repo.Write("policy/pods.rego", warnOfPods)
	out := finish(t, program(t, repo.Dir, "lint", "--fail-on", "warning", "--output", "sarif=../out/a.sarif", "--output", "json=../b.json"))
	if out.status != exitFindings || !strings.Contains(out.stdout, "warning: No bare pods") {
		t.Errorf("got %+v", out)
	}
	for file, want := range map[string]string{"../out/a.sarif": `"ruleId": "conftest/main.warn"`, "../b.json": `"fail_on": "warning"`} {
		if text, err := os.ReadFile(repo.Path(file)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s: %v", file, want, err)
		}
	}
	for value, want := range map[string]string{"json=k8s": "cannot write the json report to k8s", "a.json": "give a format and a file", "xml=a": "is not a format"} {
		if out := finish(t, program(t, repo.Dir, "lint", "--output", value)); out.status != exitTrouble || !strings.Contains(out.stderr, want) {
			t.Errorf("--output %s gives %+v", value, out)
		}
	}
}

func TestInputHoldsNoSecret(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Write("prod/pod.yaml", strings.Replace(plainPod, "name: web, ", "name: web, args: [--token=c4nary7f3a9d1e5b28], ", 1))
	repo.Write("policy/pods.rego", warnOfPods)
	out := finish(t, program(t, repo.Dir, "input"))
	var input struct{ Environment string }
	if err := json.Unmarshal([]byte(out.stdout), &input); err != nil || input.Environment != "prod" ||
		strings.Contains(out.stdout, "c4nary") || !strings.Contains(out.stdout, "--token=(secret)") {
		t.Errorf("%v: %+v", err, out)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"completion bash": "__start_planreview", "completion zsh": "#compdef planreview", "completion fish": "complete -c planreview",
		"__complete explain po": "port/target-port", "__complete review --format s": "sarif", "__complete schema s": "settings",
	} {
		if out := finish(t, program(t, t.TempDir(), strings.Fields(args)...)); out.status != exitPass || !strings.Contains(out.stdout, want) {
			t.Errorf("%s lacks %s: %+v", args, want, out)
		}
	}
}

// TestPreCommitHooks runs each hook's command as pre-commit would, on a first commit that is good and on one that is not.
func TestPreCommitHooks(t *testing.T) {
	t.Parallel()
	var hooks []struct {
		Entry         string
		PassFilenames *bool `yaml:"pass_filenames"`
	}
	text, _ := os.ReadFile(top + "/.pre-commit-hooks.yaml")
	if err := yaml.Unmarshal(text, &hooks); err != nil || len(hooks) == 0 {
		t.Fatalf("no hooks: %v", err)
	}
	for kind, status := range map[string]int{"Nothing": exitPass, "Pod": exitFindings} {
		repo := testrepo.New(t)
		repo.Write("k8s/pod.yaml", plainPod)
		repo.Write("policy/a.rego", "package main\ndeny contains \"No\" if input.kind == \""+kind+"\"\ntest_pods if count(deny) == 0 with input.kind as \"Pod\"\n")
		repo.Git("add", "-A")
		for _, hook := range hooks {
			args := strings.Fields(hook.Entry)[1:]
			if hook.PassFilenames == nil {
				args = append(args, "k8s/pod.yaml")
			}
			if out := finish(t, program(t, repo.Dir, args...)); out.status != status {
				t.Errorf("%s exits %d, want %d: %+v", hook.Entry, out.status, status, out)
			}
		}
	}
}
