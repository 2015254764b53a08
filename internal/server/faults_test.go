package server_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

// killAt kills a server at its first request of a kind, just before or just after GitHub acts on it.
func (w *world) killAt(p *process, prefix string, after bool) {
	w.Intercept(fake.On(prefix, fake.Once(func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		if after {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		p.kill()
	})))
}

func TestSurvivesKillAtEveryStage(t *testing.T) {
	t.Parallel()
	killAtEveryStage(newWorld(t))
}

func killAtEveryStage(w *world) {
	p := w.start()
	for i, stage := range []struct {
		request string
		after   bool
	}{
		{"POST app/installations", false},
		{"GET pulls/", false},
		{"POST check-runs", false},
		{"POST check-runs", true},
		{"POST /acme/infra.git", true},
		{"GET actions/runs", true},
		{"POST issues/", false},
		{"POST issues/", true},
		{"POST pulls/", true},
		{"PATCH check-runs", false},
		{"PATCH check-runs", true},
	} {
		number := i + 1
		head := w.Commit(w.base, fake.Manifest, leak(number))
		// The answer to the delivery must be out before the server dies.
		acknowledged := make(chan struct{})
		w.Hold(stage.request, acknowledged)
		w.killAt(p, stage.request, stage.after)
		w.deliver("pull_request", w.pushEvent(number, head))
		close(acknowledged)
		eventually(w.t, "it reaches "+stage.request, p.over)
		p = w.start()
		p.settle()
		w.mustHaveOneReview(number, head)
	}

	// Killed at once, and then killed with a check running on a commit that is replaced while the server is down.
	head := w.push(20, leak(20))
	p.kill()
	p = w.start()
	p.settle()
	w.mustHaveOneReview(20, head)
	w.killAt(p, "GET actions/runs", false)
	w.push(21, leak(21))
	eventually(w.t, "it is killed", p.over)
	head = w.Commit(w.base, fake.Manifest, leak(22))
	w.Push(21, w.base, head)
	w.start().settle()
	w.mustHaveOneReview(21, head)
	w.mustHaveNoRunningCheck()
}

func TestEveryReviewArrivesThroughAFlakyGitHub(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Intercept(fake.Flaky(1))
	p := w.start()
	var heads []string
	for number := range 6 {
		heads = append(heads, w.push(number+1, leak(number)))
	}
	p.settle()
	for number, head := range heads {
		w.mustHaveOneReview(number+1, head)
	}
}

func TestWaitsOutALongRateLimitInTheQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start()
	w.Intercept(fake.On("GET pulls", fake.Exhausted(time.Hour)))
	w.push(1, leak(1))
	p.awaitLog("waiting for GitHub's rate limit")
	w.push(2, leak(2))
	p.awaitLog("(?s)waiting for GitHub's rate limit.*waiting for GitHub's rate limit")
	if asked, waiting := w.Requests("GET pulls"), p.metric("planreview_jobs_unfinished"); len(asked) != 1 || waiting < 2 {
		t.Errorf("it asked %v, and %v jobs wait", asked, waiting)
	}
}

func TestSaysInTheCheckThatTheCommentWasRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start()
	w.Intercept(fake.On("POST issues", fake.Fails(http.StatusForbidden)))
	head := w.push(7, fake.Bumped)
	p.settle()
	if checks := w.Checks(head); len(checks) != 1 || !strings.Contains(checks[0].Summary, "cannot publish the comment") {
		t.Errorf("checks = %+v", checks)
	}
}
