package cli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gh "github.com/google/go-github/v66/github"

	fake "github.com/planreview/planreview/internal/github/githubtest"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/testrepo"
)

// workflow is a job on a runner, and the GitHub that started it.
type workflow struct {
	*fake.Server
	t          *testing.T
	base       string
	token      string
	checkout   *testrepo.Repo
	env        map[string]string
	runs       int
	runnerTemp string
}

func newWorkflow(t *testing.T) *workflow {
	t.Helper()
	t.Parallel()
	w := &workflow{Server: fake.New(t), t: t}
	w.base, w.token = w.Commit("", fake.Manifest, fake.Sound), w.Token(fake.Writer(fake.ActionsBot))
	w.env = map[string]string{
		"GITHUB_SERVER_URL": w.URL, "GITHUB_API_URL": w.URL + "/api/v3", "GITHUB_REPOSITORY": fake.Repository,
		"GITHUB_TOKEN": w.token, "GITHUB_WORKFLOW": "Review", "GITHUB_JOB": "review",
	}
	return w
}

func (w *workflow) write(name string, data []byte) string {
	w.t.Helper()
	path := filepath.Join(w.runnerTemp, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *workflow) read(path string) string {
	w.t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

// start begins a run as actions/checkout does: with one commit and none of its parents.
func (w *workflow) start(event, commit string, payload any) {
	w.t.Helper()
	w.checkout, w.runnerTemp = testrepo.New(w.t), w.t.TempDir()
	w.checkout.Git("fetch", "-q", "--depth=1", "file://"+w.Origin.Dir, commit)
	w.checkout.Git("checkout", "-q", "--detach", commit)
	w.checkout.Git("remote", "add", "origin", w.URL+"/"+fake.Repository+".git")
	data, err := json.Marshal(payload)
	if err != nil {
		w.t.Fatal(err)
	}
	w.runs++
	for name, value := range map[string]string{
		"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": w.write("event.json", data), "GITHUB_SHA": commit, "GITHUB_RUN_ID": fmt.Sprint(w.runs),
		"GITHUB_WORKSPACE": w.checkout.Dir, "RUNNER_TEMP": w.runnerTemp, "GITHUB_OUTPUT": w.write("output", nil), "GITHUB_STEP_SUMMARY": w.write("summary", nil),
	} {
		w.env[name] = value
	}
}

// push moves pull request 7 to a commit, and starts a run on its test merge.
func (w *workflow) push(head string) {
	w.t.Helper()
	tip := w.Origin.Git("rev-parse", "main")
	merge := w.Origin.Git("commit-tree", w.Origin.Git("merge-tree", "--write-tree", tip, head), "-p", tip, "-p", head, "-m", "merge")
	w.Origin.Git("update-ref", "refs/pull/7/merge", merge)
	w.start("pull_request", merge, gh.PullRequestEvent{PullRequest: w.Push(7, tip, head)})
}

func (w *workflow) pushManifest(text string) string {
	w.t.Helper()
	head := w.Commit(w.base, fake.Manifest, text)
	w.push(head)
	return head
}

func (w *workflow) command(args ...string) *exec.Cmd {
	w.t.Helper()
	cmd := program(w.t, w.checkout.Dir, append([]string{"action"}, args...)...)
	for name, value := range w.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (w *workflow) run(status int, args ...string) outcome {
	w.t.Helper()
	got := finish(w.t, w.command(args...))
	if got.status != status {
		w.t.Fatalf("exit status %d, want %d\n%s%s", got.status, status, got.stdout, got.stderr)
	}
	if all := got.stdout + got.stderr + w.read(w.env["GITHUB_STEP_SUMMARY"]); strings.Contains(all, w.token) || strings.Contains(all, fake.Secret) {
		w.t.Errorf("a secret is in the output:\n%s", all)
	}
	return got
}

func (w *workflow) comment() string {
	w.t.Helper()
	return onlyOne(w.t, w.Comments(7, fake.ActionsBot))
}

func onlyOne[T any](t testing.TB, items []T) T {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("got %d, want one: %+v", len(items), items)
	}
	return items[0]
}

func mustMention(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestActionFollowsAPullRequestFromAShallowCheckout(t *testing.T) {
	w := newWorkflow(t)
	// main moves on, further than the first fetch reaches, with a fault that is not the pull request's.
	for range 20 {
		w.Origin.Git("commit", "-q", "--allow-empty", "-m", "other")
	}
	w.Commit("", "other/pod.yaml", fake.Leaking)
	head := w.pushManifest(fake.Leaking)

	w.run(exitFindings)
	mustMention(t, w.comment(), "1 error", w.URL+"/acme/infra/blob/"+head+"/k8s/api.yaml#L8", "/actions/runs/1")
	mustMention(t, w.read(w.env["GITHUB_STEP_SUMMARY"]), "secret/in-args")
	if check := onlyOne(t, w.Checks(head)); check.Conclusion != "failure" || check.Name != "planreview / review" || onlyOne(t, check.Annotations).GetStartLine() != 8 {
		t.Errorf("check = %+v", check)
	}
	outputs := w.read(w.env["GITHUB_OUTPUT"])
	mustMention(t, outputs, "errors=1\n", "warnings=0\n", "comment-url="+w.URL)
	_, path, _ := strings.Cut(outputs, "json-file=")
	mustMention(t, w.read(strings.Fields(path)[0]), `"base": "`+w.base)

	header := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + w.token))
	if err := filepath.WalkDir(w.checkout.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (strings.Contains(w.read(path), w.token) || strings.Contains(w.read(path), header)) {
			t.Errorf("%s holds the token", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}

	w.push(head)
	w.checkout.Git("config", "http."+w.URL+"/.extraheader", "AUTHORIZATION: basic "+header) // As actions/checkout leaves it.
	w.run(exitPass, "--fail-on", "never")
	if edits := w.Requests("PATCH"); len(edits) > 0 {
		t.Errorf("a run that found the same edited %v", edits)
	}

	w.pushManifest(fake.Bumped)
	w.run(exitPass)
	mustMention(t, w.comment(), "`1.0.0` → `1.1.0`")
	mustMention(t, *onlyOne(t, w.Inline(7)).Body, "Fixed in")

	w.push(w.Commit(w.base, "README.md", "Words.\n"))
	w.run(exitPass)
	mustMention(t, w.comment(), "Nothing to review")
}

func TestActionPostsNoCommentOnAnIrrelevantChange(t *testing.T) {
	w := newWorkflow(t)
	head := w.Commit(w.base, "README.md", "Words.\n")
	w.push(head)
	w.run(exitPass)
	if comments, check := w.Comments(7, fake.ActionsBot), onlyOne(t, w.Checks(head)); len(comments) > 0 || check.Conclusion != "success" {
		t.Errorf("comments = %q, check = %+v", comments, check)
	}
}

func TestActionKeepsJobsApart(t *testing.T) {
	w := newWorkflow(t)
	w.pushManifest(fake.Bumped)
	for range 2 {
		for _, job := range [][2]string{{"a", "null"}, {"b", "null"}, {"b", `{"env": "dev"}`}, {"b", `{"env": "prod"}`}} {
			w.env["GITHUB_JOB"], w.env["PLANREVIEW_MATRIX"] = job[0], job[1]
			w.run(exitPass, "--publish", "comment")
		}
	}
	if comments := w.Comments(7, fake.ActionsBot); len(comments) != 4 {
		t.Errorf("four jobs left %d comments", len(comments))
	}
}

func TestActionFallsBackWithAReadOnlyToken(t *testing.T) {
	w := newWorkflow(t)
	w.env["GITHUB_TOKEN"] = w.Token(fake.Reader())
	w.pushManifest(fake.Leaking)
	mustMention(t, w.run(exitFindings).stdout, "\n::error file=k8s/api.yaml,line=8,title=secret/in-args::", "::warning title=planreview::The token may not publish these: comment, inline, check.")
	mustMention(t, w.read(w.env["GITHUB_STEP_SUMMARY"]), "1 error")
}

func TestActionNeedsOnlyTheCommentEndpoints(t *testing.T) {
	w := newWorkflow(t)
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/api/") && !strings.Contains(r.URL.Path, "/issues/") {
			fake.Fails(http.StatusNotFound)(rw, r, next)
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	w.pushManifest(fake.Leaking)
	mustMention(t, w.run(exitFindings).stdout, "cannot publish the check run", "cannot publish the inline comments", "::error file=")
	w.pushManifest(fake.Bumped)
	mustMention(t, w.run(exitPass).stdout, "GET /user")
	mustMention(t, w.comment(), "1.1.0")
}

func TestActionIsNeverSilentAboutALostComment(t *testing.T) {
	w := newWorkflow(t)
	w.pushManifest(fake.Bumped)
	w.Intercept(fake.On("POST issues", fake.Exhausted(1<<42)))
	got := w.run(exitTrouble)
	mustMention(t, got.stdout, "::error title=planreview::cannot publish the comment", "rate limit")
	mustMention(t, w.read(w.env["GITHUB_STEP_SUMMARY"]), "1.1.0")

	w.env["GITHUB_TOKEN"] = ""
	mustMention(t, w.run(exitTrouble).stderr, "GITHUB_TOKEN is not set")
	w.run(exitPass, "--publish", "none")
}

func TestActionFailsTheCheckWhenItCannotReview(t *testing.T) {
	w := newWorkflow(t)
	head := w.pushManifest(fake.Bumped)
	mustMention(t, w.run(exitTrouble, "--base", "no-such-branch").stderr, `unknown revision "no-such-branch"`)
	if check := onlyOne(t, w.Checks(head)); check.Conclusion != "failure" || !strings.Contains(check.Summary, "no-such-branch") {
		t.Errorf("check = %+v", check)
	}
}

func TestActionTakesExplicitRevisions(t *testing.T) {
	w := newWorkflow(t)
	leaking := w.Commit(w.base, fake.Manifest, fake.Leaking)
	w.Origin.Git("branch", "release", leaking)
	w.push(w.Commit(leaking, "README.md", "Words.\n"))
	w.run(exitPass, "--base", "origin/release")

	var got report.Report
	if err := json.Unmarshal([]byte(w.run(exitFindings, "--base", w.base, "--head", leaking, "--format", "json").stdout), &got); err != nil {
		t.Fatal(err)
	}
	if got.Base != w.base || got.Head != leaking {
		t.Errorf("reviewed %s..%s", got.Base, got.Head)
	}
}

func TestActionReviewsTheTestMergeWhenItCannotFetch(t *testing.T) {
	w := newWorkflow(t)
	w.Commit("", "README.md", "Words.\n")
	w.pushManifest(fake.Leaking)
	w.Intercept(fake.On("GET /acme", fake.Fails(http.StatusForbidden)))
	mustMention(t, w.run(exitTrouble).stderr, "fetch-depth: 0")
	w.checkout.Git("fetch", "-q", "--depth=2", "file://"+w.Origin.Dir, w.env["GITHUB_SHA"])
	w.run(exitFindings)
	mustMention(t, w.comment(), "1 error")
}

func TestActionEvents(t *testing.T) {
	zeros := strings.Repeat("0", 40)
	for name, c := range map[string]struct {
		event    string
		onBase   bool
		comments int
		payload  func(w *workflow, pr *gh.PullRequest) any
	}{
		"pull_request_target": {"pull_request_target", true, 1, func(_ *workflow, pr *gh.PullRequest) any { return gh.PullRequestTargetEvent{PullRequest: pr} }},
		"workflow_run": {"workflow_run", true, 1, func(_ *workflow, pr *gh.PullRequest) any {
			return gh.WorkflowRunEvent{WorkflowRun: &gh.WorkflowRun{HeadSHA: pr.Head.SHA, PullRequests: []*gh.PullRequest{pr}}}
		}},
		"workflow_run of a fork": {"workflow_run", true, 1, func(_ *workflow, pr *gh.PullRequest) any {
			return gh.WorkflowRunEvent{WorkflowRun: &gh.WorkflowRun{HeadSHA: pr.Head.SHA}}
		}},
		"merge_group": {"merge_group", false, 0, func(_ *workflow, pr *gh.PullRequest) any {
			return gh.MergeGroupEvent{MergeGroup: &gh.MergeGroup{BaseSHA: pr.Base.SHA, HeadSHA: pr.Head.SHA}}
		}},
		"push": {"push", false, 0, func(_ *workflow, pr *gh.PullRequest) any {
			return gh.PushEvent{Before: pr.Base.SHA, After: pr.Head.SHA}
		}},
		"push of a new branch": {"push", false, 0, func(_ *workflow, pr *gh.PullRequest) any {
			return gh.PushEvent{Before: &zeros, After: pr.Head.SHA, Repo: &gh.PushEventRepository{DefaultBranch: new("main")}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			head := w.Commit(w.base, fake.Manifest, fake.Leaking)
			checkedOut := head
			if c.onBase {
				checkedOut = w.base
			}
			w.start(c.event, checkedOut, c.payload(w, w.Push(7, w.base, head)))
			w.run(exitFindings)
			if comments, check := w.Comments(7, fake.ActionsBot), onlyOne(t, w.Checks(head)); len(comments) != c.comments || check.Conclusion != "failure" {
				t.Errorf("comments = %q, check = %+v", comments, check)
			}
		})
	}
}

func TestActionLetsNoFileNameCommandTheRunner(t *testing.T) {
	w := newWorkflow(t)
	w.push(w.Commit(w.base, "k8s/##[error]a,b.yaml", strings.Replace(fake.Leaking, "{name: api}", "{name: other}", 1)))
	stdout := w.run(exitFindings, "--publish", "none").stdout
	resume, rest, _ := strings.Cut(strings.TrimPrefix(stdout, "::stop-commands::"), "\n")
	_, live, found := strings.Cut(rest, "\n::"+resume+"::\n")
	if !found || strings.Contains(live, "##[") || !strings.Contains(live, "a%2Cb.yaml,line=8") {
		t.Errorf("the log is:\n%s", stdout)
	}
}

func TestActionReviewsPlans(t *testing.T) {
	w := newWorkflow(t)
	w.push(w.Commit(w.base, "infra/main.tf", "resource \"aws_db_instance\" \"orders\" {\n  storage_encrypted = true\n}\n"))
	w.run(exitFindings, "--plan", w.write("plan.json", []byte(fake.Plan)), "--publish", "comment,labels")
	mustMention(t, w.comment(), "plan/data-loss", "infra/main.tf")
	mustMention(t, onlyOne(t, w.Labels(7)), "destroys")

	w.run(exitTrouble, "--plan", w.write("plan.json", []byte("{")))
	mustMention(t, w.comment(), "Not reviewed", "cut off")
}

func TestActionEndsItsCheckWhenTheJobIsCancelled(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"GET /acme", "GET issues/7/comments"} {
		t.Run(during, func(t *testing.T) {
			w := newWorkflow(t)
			head := w.pushManifest(fake.Bumped)
			cmd, started := w.command(), make(chan struct{})
			var log strings.Builder
			cmd.Stdout, cmd.Stderr = &log, &log
			w.Intercept(fake.On(during, fake.Once(func(http.ResponseWriter, *http.Request, http.Handler) {
				<-started
				_ = cmd.Process.Signal(os.Interrupt)
				<-t.Context().Done()
			})))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			close(started)
			_ = cmd.Wait()
			if check := onlyOne(t, w.Checks(head)); check.Conclusion != "cancelled" || cmd.ProcessState.ExitCode() != exitTrouble {
				t.Errorf("it exits %d with the check %+v", cmd.ProcessState.ExitCode(), check)
			}
			if mustMention(t, log.String(), "the job was stopped"); strings.Contains(log.String(), "contents: read") || strings.Contains(log.String(), "Check the token") {
				t.Errorf("it blames the token:\n%s", &log)
			}
		})
	}
}

func TestActionPutsTheCheckOnTheCommitThatItReviews(t *testing.T) {
	w := newWorkflow(t)
	head := w.Commit(w.base, fake.Manifest, fake.Leaking)
	w.Origin.Git("branch", "topic", head)
	w.start("workflow_dispatch", w.base, struct{}{})
	w.run(exitFindings, "--base", "main", "--head", "topic")
	w.run(exitTrouble, "--base", "main", "--head", "topic", "--plan", "missing.json")
	// The test merge stands for the head.
	w.push(head)
	w.run(exitFindings, "--head", "HEAD")
	if on, all := w.Checks(head), w.Checks(""); len(on) != 3 || len(all) != 3 {
		t.Errorf("%d of the checks are on %.7s: %+v", len(on), head, all)
	}
}

func TestActionLabelsABumpOnlyIfThatIsTheWholePullRequest(t *testing.T) {
	w := newWorkflow(t)
	w.pushManifest(fake.Bumped)
	w.run(exitPass, "--publish", "labels", "--base", "origin/main")
	mustMention(t, onlyOne(t, w.Labels(7)), "image-bump-only")

	script := w.Commit(w.base, "deploy.sh", "true\n")
	w.push(w.Commit(script, fake.Manifest, fake.Bumped))
	for _, args := range [][]string{{"--publish", "labels", "--base", script}, {"--publish", "labels"}} {
		if w.run(exitPass, args...); len(w.Labels(7)) > 0 {
			t.Errorf("%v gives the labels %v", args, w.Labels(7))
		}
	}
}
