//go:build integration && unix

package server_test

import (
	"database/sql"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	fake "github.com/planreview/planreview/internal/github/githubtest"
	"github.com/planreview/planreview/internal/testrepo"
)

// postgres is a server of the test's own, on a socket in a temporary folder.
type postgres struct {
	t   *testing.T
	dir string
	// owner runs it when the test is root, which PostgreSQL refuses to be.
	owner *syscall.Credential
	cmd   *exec.Cmd
}

func startPostgres(t *testing.T) *postgres {
	t.Helper()
	pg := &postgres{t: t, dir: dataDir(t)}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			t.Fatal(err)
		}
		id, _ := strconv.Atoi(nobody.Uid)
		pg.owner = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		if err := os.Chown(pg.dir, id, id); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := pg.command("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--locale=C", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	pg.start()
	t.Cleanup(pg.stop)
	return pg
}

func (pg *postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(pg.t.Context(), testrepo.Tool(pg.t, program), append([]string{"-D", filepath.Join(pg.dir, "data")}, args...)...)
	cmd.Dir, cmd.SysProcAttr = pg.dir, &syscall.SysProcAttr{Credential: pg.owner}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	return cmd
}

func (pg *postgres) url() string {
	return "postgres://postgres@/postgres?host=" + url.QueryEscape(pg.dir)
}

func (pg *postgres) start() {
	pg.t.Helper()
	pg.cmd = pg.command("postgres", "-k", pg.dir, "-c", "listen_addresses=", "-c", "fsync=off")
	if err := pg.cmd.Start(); err != nil {
		pg.t.Fatal(err)
	}
	db, err := sql.Open("pgx", pg.url())
	if err != nil {
		pg.t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	eventually(pg.t, "PostgreSQL answers", func() bool { return db.PingContext(pg.t.Context()) == nil })
}

func (pg *postgres) stop() {
	_ = pg.cmd.Process.Signal(syscall.SIGQUIT)
	_ = pg.cmd.Wait()
}

func onPostgres(t *testing.T) (*world, *postgres) {
	t.Helper()
	t.Parallel()
	pg, w := startPostgres(t), newWorld(t)
	w.env["PLANREVIEW_DATABASE_URL"] = pg.url()
	return w, pg
}

func TestIntegrationSurvivesKillAtEveryStageOnPostgres(t *testing.T) {
	w, _ := onPostgres(t)
	killAtEveryStage(w)
}

func TestIntegrationTwoReplicasLoseAndDuplicateNothing(t *testing.T) {
	w, _ := onPostgres(t)
	// They start together on an empty database, and so both want to migrate it.
	w.env["PLANREVIEW_WORKERS"] = "2"
	doomed := w.launch("serve")
	w.env["PLANREVIEW_DATA_DIR"] = dataDir(t)
	survivor := w.start()
	doomed.url = "http://" + doomed.awaitLog(`"address":"([^"]+)"`)

	posting := make(chan struct{})
	w.Hold("POST pulls/", posting)
	var heads []string
	for number := range 12 {
		heads = append(heads, w.Commit(w.base, fake.Manifest, leak(number)))
		event := w.pushEvent(number+1, heads[number])
		for i, p := range []*process{doomed, survivor, doomed, survivor} {
			// Each replica gets both deliveries about each pull request.
			if status := w.Deliver(p.url+"/webhook", strconv.Itoa(number*2+i/2), "pull_request", event); status != http.StatusAccepted {
				t.Fatalf("status %d", status)
			}
		}
	}
	// All four workers are now between the comment and the end of the check.
	eventually(t, "both replicas are publishing", func() bool { return len(w.Requests("POST pulls/")) == 4 })
	doomed.kill()
	close(posting)
	survivor.awaitLog("resuming interrupted work")
	survivor.settle()
	for number, head := range heads {
		w.mustHaveOneReview(number+1, head)
	}
	if posted := w.Requests("POST issues/"); len(posted) != len(heads) {
		t.Errorf("%d comments were posted on %d pull requests", len(posted), len(heads))
	}
}

func TestIntegrationAcknowledgesNothingWhileTheDatabaseIsDown(t *testing.T) {
	w, pg := onPostgres(t)
	p := w.start()
	p.settle()
	pg.stop()
	head := w.Commit(w.base, fake.Manifest, fake.Leaking)
	event := w.pushEvent(7, head)
	ready, _ := request(t, http.MethodGet, p.url+"/readyz", nil, nil)
	if status := w.Deliver("", "guid", "pull_request", event); status != http.StatusServiceUnavailable || ready != http.StatusServiceUnavailable {
		t.Errorf("the delivery gets %d, and /readyz says %d", status, ready)
	}
	pg.start()
	eventually(t, "it stores the delivery", func() bool { return w.Deliver("", "guid", "pull_request", event) == http.StatusAccepted })
	p.settle()
	w.mustHaveOneReview(7, head)
}
