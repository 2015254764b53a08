package cli

import (
	"net/http"
	"os"
	"strings"
	"testing"

	gh "github.com/google/go-github/v66/github"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

// A ConfigMap is not waited for, so its change needs no cluster.
const (
	unwatchedManifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	watchedManifest   = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n"
)

func (w *workflow) verify(kubeconfig string, args ...string) outcome {
	w.t.Helper()
	cmd := verifyProgram(w.t, w.checkout.Dir, kubeconfig, append([]string{"--github"}, args...)...)
	for name, value := range w.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return finish(w.t, cmd)
}

// verifies runs without a cluster, and expects a status, the output ready, a summary and no comment.
func (w *workflow) verifies(status int, ready, summary string, args ...string) outcome {
	w.t.Helper()
	got := w.verify(os.DevNull, args...)
	if comments := w.Comments(7, fake.ActionsBot); got.status != status || len(comments) > 0 {
		w.t.Fatalf("got %+v and the comments %q", got, comments)
	}
	mustMention(w.t, w.read(w.env["GITHUB_OUTPUT"]), "ready="+ready+"\nendpoints=[]\n")
	mustMention(w.t, w.read(w.env["GITHUB_STEP_SUMMARY"]), summary)
	return got
}

func TestVerifyInAJobSaysWhyItFailed(t *testing.T) {
	w := newWorkflow(t)
	head := w.Commit(w.base, "app/a.yaml", watchedManifest)
	w.Push(7, w.base, head)
	merged := w.Merge(7, head)
	for args, want := range map[string]string{"": "no cluster is configured", "--timeout=15": "must be a duration", "--publish=all": "not something to publish"} {
		w.start("pull_request", head, gh.PullRequestEvent{PullRequest: merged})
		w.verifies(exitTrouble, "false", want, strings.Fields(args)...)
	}
}

func TestVerifyIgnoresAPullRequestThatWasNotMerged(t *testing.T) {
	w := newWorkflow(t)
	head := w.Commit(w.base, "app/a.yaml", watchedManifest)
	pull := *w.Push(7, w.base, head)
	w.start("pull_request", head, gh.PullRequestEvent{PullRequest: &pull})
	w.verifies(exitTrouble, "false", "no cluster is configured") // An open one may have a preview to wait for.
	pull.State = new("closed")
	w.start("pull_request", head, gh.PullRequestEvent{PullRequest: &pull})
	w.verifies(exitPass, "false", "closed without being merged")
}

func TestVerifyFollowsADirectPushThroughAWorkflowRun(t *testing.T) {
	w := newWorkflow(t)
	w.Push(7, w.base, w.Commit(w.base, "other/a.yaml", watchedManifest))
	head := w.Commit("", "app/a.yaml", unwatchedManifest)
	later := w.Commit("", "later/a.yaml", watchedManifest)
	w.start("workflow_run", later, gh.WorkflowRunEvent{WorkflowRun: &gh.WorkflowRun{HeadSHA: &head, Event: new("push")}})
	mustMention(t, w.verifies(exitPass, "true", "`"+head[:7]+"` · `app`").stdout, "pushed together with")
	w.start("workflow_run", later, gh.WorkflowRunEvent{WorkflowRun: &gh.WorkflowRun{HeadSHA: &head, Event: new("pull_request")}})
	w.verifies(exitTrouble, "false", "names no change")
}

func TestVerifyBlamesPermissionsOnlyForARefusal(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := newWorkflow(t)
			head := w.Commit("", "app/a.yaml", unwatchedManifest)
			w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/pulls") {
					rw.WriteHeader(status)
				} else {
					next.ServeHTTP(rw, r)
				}
			})
			w.start("push", head, gh.PushEvent{Before: &w.base, After: &head})
			got := w.verify(os.DevNull)
			if got.status != exitPass || !strings.Contains(got.stderr, "Cannot find") || strings.Contains(got.stderr, "pull-requests: write") != (status == http.StatusForbidden) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
