package server_test

import (
	"bytes"
	"encoding/json"
	"html"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	gh "github.com/google/go-github/v66/github"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

func TestRefusesToStartWithBadSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	good := w.env
	for name, value := range map[string]string{
		"PLANREVIEW_WEBHOOK_SECRET": "", "PLANREVIEW_APP_ID": "acme", "PLANREVIEW_PRIVATE_KEY_FILE": string(fake.AppKey()),
		"PLANREVIEW_GITHUB_URL": "github.example.com", "PLANREVIEW_WORKERS": "0", "PLANREVIEW_CACHE_SIZE": "lots",
		"PLANREVIEW_DATABASE_URL": "mysql " + fake.Secret,
	} {
		w.env = maps.Clone(good)
		w.env[name] = value
		if p := w.launch("serve"); p.status() != 2 || !strings.Contains(p.log(), name) {
			t.Errorf("with a bad %s it exits %d and says: %s", name, p.status(), p.log())
		}
	}
	w.env = good
	w.start()
	if second := w.launch("serve"); second.status() != 2 || !strings.Contains(second.log(), "another planreview") {
		t.Errorf("a second server on one SQLite file says: %s", second.log())
	}
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	p := newWorld(t).start()
	huge := bytes.Repeat([]byte(" "), 25<<20+1)
	for name, c := range map[string]struct {
		event, signature string
		body             io.Reader
		status           int
	}{
		"unsigned":         {"pull_request", "", strings.NewReader("{}"), 401},
		"wrong secret":     {"pull_request", fake.Sign("another", []byte("{}")), strings.NewReader("{}"), 401},
		"another body":     {"pull_request", fake.Sign(fake.WebhookSecret, []byte("{}")), strings.NewReader("{ }"), 401},
		"too large":        {"pull_request", fake.Sign(fake.WebhookSecret, huge), bytes.NewReader(huge), 413},
		"too large, piped": {"pull_request", fake.Sign(fake.WebhookSecret, huge), io.MultiReader(bytes.NewReader(huge)), 413},
		"not JSON":         {"pull_request", fake.Sign(fake.WebhookSecret, []byte("{")), strings.NewReader("{"), 400},
		"ping":             {"ping", fake.Sign(fake.WebhookSecret, []byte("{}")), strings.NewReader("{}"), 200},
	} {
		header := http.Header{"X-Github-Event": {c.event}, "X-Hub-Signature-256": {c.signature}, "Expect": {"100-continue"}}
		if status, _ := request(t, http.MethodPost, p.url+"/webhook", header, c.body); status != c.status {
			t.Errorf("%s: status %d, want %d", name, status, c.status)
		}
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		if status, _ := request(t, http.MethodGet, p.url+path, nil, nil); status != http.StatusOK {
			t.Errorf("%s: status %d", path, status)
		}
	}
	if got := p.metric(`planreview_deliveries_total{result="bad_signature"}`); got != 3 {
		t.Errorf("counted %v bad signatures", got)
	}
}

func TestFollowsAPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start()
	head := w.Commit(w.base, fake.Manifest, fake.Leaking)
	opened := w.pushEvent(7, head)
	for _, guid := range []string{"same", "same", "another"} {
		if status := w.Deliver("", guid, "pull_request", opened); status != http.StatusAccepted {
			t.Fatalf("status %d", status)
		}
	}
	p.settle()
	w.mustHaveOneReview(7, head)

	w.ExpireTokens()
	w.push(7, fake.Bumped)
	p.settle()
	w.deliver("pull_request", opened) // Late, and out of order.
	p.settle()
	w.mustComment(7, "`1.0.0` → `1.1.0`")

	w.deliver("pull_request", w.pushEvent(7, head)) // A force push back.
	p.settle()
	w.mustComment(7, "1 error")
	if got := p.metric(`planreview_reviews_total{result="needless"}`); got != 2 {
		t.Errorf("%v deliveries needed no review, want 2", got)
	}

	if err := filepath.WalkDir(w.env["PLANREVIEW_DATA_DIR"], func(path string, _ fs.DirEntry, err error) error {
		// The second is how the header that git sends starts.
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("fake_token_")) || bytes.Contains(data, []byte("eC1hY2Nlc3MtdG9rZW46")) { //nolint:gosec // The folder is the test's own.
			t.Errorf("%s holds a token", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	mustBeJSONLines(t, p.log())
}

func TestAPushDuringAReviewWins(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p, fetch := w.start(), make(chan struct{})
	w.Hold("GET /acme", fetch)
	w.push(7, fake.Leaking)
	eventually(t, "it fetches", func() bool { return len(w.Requests("GET /acme")) > 0 })
	skipped := w.push(7, fake.Tagged("1.2.0"))
	w.push(7, fake.Tagged("1.3.0"))
	close(fetch)
	p.settle()
	w.mustComment(7, "1.3.0")
	w.mustHaveNoRunningCheck()
	if edits, checks := w.Requests("PATCH issues"), w.Checks(skipped); len(edits)+len(checks)+len(w.Inline(7)) > 0 {
		t.Errorf("an older commit was published: %v %v", edits, checks)
	}
}

func TestReviewsAgainOnRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start()
	head := w.push(7, fake.Bumped)
	p.settle()
	say := func(login, body string) fake.Event {
		return fake.Event{
			"action": "created", "issue": gh.Issue{Number: new(7), PullRequestLinks: &gh.PullRequestLinks{}},
			"comment": gh.IssueComment{Body: &body, User: &gh.User{Login: &login}},
		}
	}
	checks := 1
	for _, c := range []struct {
		name  string
		event fake.Event
		more  int
	}{
		{"issue_comment", say("stranger", "/planreview"), 0},
		{"issue_comment", say(fake.Maintainer, "What does /planreview do?"), 0},
		{"issue_comment", say(fake.Maintainer, "/planreview\r\n"), 1},
		{"check_run", fake.Event{"action": "rerequested", "check_run": gh.CheckRun{HeadSHA: &head, PullRequests: []*gh.PullRequest{{Number: new(7)}}}}, 1},
		{"check_suite", fake.Event{"action": "rerequested", "check_suite": gh.CheckSuite{HeadSHA: &head}}, 1}, // As for a fork.
		{"workflow_run", fake.Event{"action": "completed", "workflow_run": w.Upload(fake.RepositoryID, head, "coverage", nil)}, 0},
	} {
		w.Deliver("", "", c.name, c.event)
		p.settle()
		if checks += c.more; len(w.Checks(head)) != checks {
			t.Fatalf("after %s %v there are %d checks, want %d", c.name, c.event, len(w.Checks(head)), checks)
		}
	}
	if edits := w.Requests("PATCH issues"); len(edits) > 0 {
		t.Errorf("the same report was written again: %v", edits)
	}
}

func TestChecksAMergeGroup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start()
	head := w.Commit(w.base, fake.Manifest, fake.Leaking)
	w.deliver("merge_group", fake.Event{"action": "checks_requested", "merge_group": gh.MergeGroup{BaseSHA: &w.base, HeadSHA: &head}})
	p.settle()
	w.deliver("check_suite", fake.Event{"action": "rerequested", "check_suite": gh.CheckSuite{HeadSHA: &head, HeadBranch: new("gh-readonly-queue/main/pr-7-" + w.base)}})
	p.settle()
	if checks := w.Checks(head); len(checks) != 2 || checks[0].Conclusion != "failure" || checks[1].Conclusion != "failure" {
		t.Errorf("checks = %+v", checks)
	}
}

func TestALimitEndsTheCheckAndNotTheServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ value, conclusion string }{
		"PLANREVIEW_REVIEW_TIMEOUT": {"1ms", "timed_out"},
		"PLANREVIEW_REVIEW_MEMORY":  {"1MiB", "failure"},
		"PLANREVIEW_CACHE_SIZE":     {"100B", "failure"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.env[name] = c.value
			p := w.start()
			// It is long enough that no review of it ends before its memory is first measured.
			head := w.push(7, fake.Bumped+strings.Repeat("---\n"+fake.Sound, 2000))
			p.settle()
			if checks := w.Checks(head); len(checks) != 1 || checks[0].Conclusion != c.conclusion || !strings.Contains(checks[0].Summary, name) {
				t.Errorf("checks = %+v", checks)
			}
		})
	}
}

func TestAsksForWhatItMissed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	head := w.Commit(w.base, fake.Manifest, fake.Leaking)
	if status := w.Deliver("", "", "pull_request", w.pushEvent(7, head)); status != 0 {
		t.Fatalf("status %d without a server", status)
	}
	for range 120 {
		w.Deliver("", "", "star", fake.Event{})
	}
	p := w.start()
	p.awaitLog(`"reviewed"`)
	p.settle()
	w.mustHaveOneReview(7, head)
	p.kill()
	w.start().settle()
	if asked := w.Requests("POST app/hook"); len(asked) != 1 {
		t.Errorf("asked for %v", asked)
	}
}

func TestFinishesItsReviewsWhenAskedToStop(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p, posting := w.start(), make(chan struct{})
	w.Hold("POST issues", posting)
	head := w.push(7, fake.Leaking)
	eventually(t, "it posts", func() bool { return len(w.Requests("POST issues")) > 0 })
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	p.awaitLog(`"stopping"`)
	close(posting)
	if status := p.status(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	w.mustHaveOneReview(7, head)
}

func TestSetupLeavesAServerThatWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, name := range []string{"PLANREVIEW_APP_ID", "PLANREVIEW_PRIVATE_KEY_FILE", "PLANREVIEW_WEBHOOK_SECRET"} {
		delete(w.env, name)
	}
	setup := w.launch("serve", "--setup", "--org", "acme", "--url", "https://planreview.example.com/")
	link := setup.awaitLog(`(http://\S+state=\w+)\n`)
	here, state, _ := strings.Cut(link, "/?")
	_, page := request(t, http.MethodGet, link, nil, nil)
	form := regexp.MustCompile(`action="([^"]+)">\s*<input type="hidden" name="manifest" value="([^"]+)"`).FindStringSubmatch(page)
	var manifest struct {
		Hook        struct{ URL string } `json:"hook_attributes"`
		Redirect    string               `json:"redirect_url"`
		Permissions map[string]string    `json:"default_permissions"`
	}
	if form == nil || json.Unmarshal([]byte(html.UnescapeString(form[2])), &manifest) != nil {
		t.Fatalf("the page is:\n%s", page)
	}
	if form[1] != w.URL+"/organizations/acme/settings/apps/new?"+state || manifest.Hook.URL != "https://planreview.example.com/webhook" || manifest.Permissions["contents"] != "read" {
		t.Errorf("it posts %+v to %s", manifest, form[1])
	}
	for _, c := range []struct {
		address string
		status  int
	}{
		{here + "/", 403},
		{manifest.Redirect + "?code=" + fake.ManifestCode + "&state=wrong", 403},
		{manifest.Redirect + "?code=expired&" + state, 502},
		{manifest.Redirect + "?code=" + fake.ManifestCode + "&" + state, 200},
	} {
		if status, text := request(t, http.MethodGet, c.address, nil, nil); status != c.status {
			t.Fatalf("%s: %d %s", c.address, status, text)
		}
	}
	if status, again := setup.status(), w.launch("serve", "--setup").status(); status != 0 || again != 2 {
		t.Errorf("the set-up exits %d, and a second one %d", status, again)
	}
	for _, name := range []string{"app.env", "private-key.pem"} {
		if info, err := os.Stat(filepath.Join(w.env["PLANREVIEW_DATA_DIR"], name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	p := w.start()
	head := w.push(7, fake.Leaking)
	p.settle()
	w.mustHaveOneReview(7, head)
}
