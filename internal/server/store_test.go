package server

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/planreview/planreview/internal/github"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testStore(t *testing.T, dir string) *store {
	t.Helper()
	s, err := openSQLite(t.Context(), dir, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(s.close)
	return s
}

func TestReleasedMigrationsNeverChange(t *testing.T) {
	for i, want := range []string{"115cb9383eb008bf", "4778fbf07bba2f84"} {
		if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(migrations[i]))); got != want {
			t.Errorf("migration %d is now %s. Append a new one instead", i+1, got)
		}
	}
}

func TestOpensTheDatabaseOfALaterRelease(t *testing.T) {
	dir := t.TempDir() + "/odd ?#%name"
	must(t, os.Mkdir(dir, 0o700))
	_, err := testStore(t, dir).exec(t.Context(), "INSERT INTO planreview_migration VALUES (99)")
	must(t, err)
	var version int
	must(t, testStore(t, dir).row(t.Context(), "SELECT max(version) FROM planreview_migration").Scan(&version))
	if version != 99 {
		t.Errorf("version = %d", version)
	}
}

func TestReadsTheJobsOfTheFirstRelease(t *testing.T) {
	var got lookupJob
	must(t, json.Unmarshal([]byte(`{"delivery": "d", "sender": "s", "review": {"delivery": "d", "repository": {"installation": 1, "id": 2, "name": "a/b"},
		"number": 3, "base": "b", "head": "h", "updated": "2026-01-01T00:00:00Z", "again": true, "run": 4}}`), &got))
	want := reviewJob{
		Delivery: "d", Repository: github.Installed{Installation: 1, ID: 2, Name: "a/b"},
		Number: 3, Base: "b", Head: "h", Updated: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Again: true, Run: 4,
	}
	if got.Review != want || got.Sender != "s" {
		t.Errorf("got %+v", got)
	}
}

func TestAClaimHasOneHolder(t *testing.T) {
	s, ctx := testStore(t, t.TempDir()), t.Context()
	var nodes []*node
	for range 2 {
		n, err := join(ctx, s, home{dir: t.TempDir()}, slog.New(slog.DiscardHandler))
		must(t, err)
		nodes = append(nodes, n)
	}
	_, first, err := nodes[0].claim(ctx, "1#7", time.Hour)
	must(t, err)
	must(t, first.save(ctx, progress{checkKey: "key"}))
	must(t, nodes[1].buryNext(ctx))
	for _, n := range nodes {
		if _, _, err := n.claim(ctx, "1#7", time.Hour); !errors.Is(err, errBusy) {
			t.Fatalf("a second claim gives %v", err)
		}
	}

	_, err = s.exec(ctx, "UPDATE planreview_node SET seen_at = seen_at - 60")
	must(t, err)
	must(t, nodes[1].buryNext(ctx))
	_, second, err := nodes[1].claim(ctx, "1#7", time.Hour)
	must(t, err)
	if err := first.save(ctx, progress{}); second.checkKey != "key" || !errors.Is(err, errFenced) {
		t.Errorf("the heir finds %+v, and the old holder's save gives %v", second.progress, err)
	}
	first.release(ctx)
	must(t, second.save(ctx, progress{}))

	_, err = s.exec(ctx, "UPDATE planreview_subject SET claimed_at = claimed_at - 7200")
	must(t, err)
	_, _, err = nodes[0].claim(ctx, "1#7", time.Hour)
	must(t, err)
}

func TestABatchWithTwoCopiesStoresEachDeliveryOnce(t *testing.T) {
	q, err := testStore(t, t.TempDir()).newQueue(&river.Config{})
	must(t, err)
	var batch []letter
	for _, delivery := range []string{"a", "a", "b"} {
		batch = append(batch, letter{reviewJob{Delivery: delivery}, make(chan stored, 1)})
	}
	insert(t.Context(), q, batch)
	for i, l := range batch {
		if got := <-l.answer; got != (stored{duplicate: i == 1}) {
			t.Errorf("letter %d: %+v", i, got)
		}
	}
}

func TestTheCacheDropsTheLongestUnusedAndNothingInUse(t *testing.T) {
	c, err := newCache(t.TempDir(), 100, 0)
	must(t, err)
	var clones []*clone
	for repository := range int64(4) {
		opened, err := c.open(repository)
		must(t, err)
		opened.size, clones = 30, append(clones, opened)
	}
	for _, i := range []int{2, 1, 3} {
		c.close(clones[i])
	}
	for i, kept := range []bool{true, true, false, true} {
		if _, err := os.Stat(clones[i].dir); (err == nil) != kept {
			t.Errorf("clone %d: %v", i, err)
		}
	}
}

func FuzzEvent(f *testing.F) {
	for event, actions := range events {
		f.Add(event, `{"action": "`+actions[0]+`", "installation": {"id": 1}, "repository": {"full_name": "a/b"}, "issue": {"pull_request": {}}}`)
		f.Add(event, `{"action": "`+actions[0]+`", "installation": {"id": 1}, "repository": {"full_name": "a/b"}, "`+event+`": {"head": {"repo": null}, "pull_requests": [null]}}`)
	}
	f.Fuzz(func(t *testing.T, event, body string) {
		var p payload
		if json.Unmarshal([]byte(body), &p) == nil && p.job(event, "guid") != nil && !handled(event, p.Action) {
			t.Errorf("%s %s has a job, and would not be redelivered", event, p.Action)
		}
	})
}
