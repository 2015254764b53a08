package server_test

import (
	"testing"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

func TestTakesItsSetupFromTheBase(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	head := w.Commit(w.Commit(w.base, fake.Manifest, fake.Leaking), ".planreview.yaml", "rules: {secret/*: off}\n")
	w.base = w.Commit("", ".planreview.yaml", "fail_on: warning\nrules: {secret/in-args: warning}\n")
	p := w.start()
	w.deliver("pull_request", w.pushEvent(1, head))
	p.settle()

	w.mustComment(1, "1 warning", "sets `rules.secret/*` to `off`. That takes effect once it is merged")
	if checks := w.Checks(head); len(checks) != 1 || checks[0].Conclusion != "failure" {
		t.Errorf("checks = %+v", checks)
	}
}
