package server_test

import (
	"compress/gzip"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

// The first release left these, and the database, when it had reviewed pull request 7 and was killed during 8.
const (
	releasedComment = "<!-- planreview:v1 head=12a48e576ea1e6aa477d6fd7e1ac4023775febb8&scope=app -->\n### ❌ 1 error\n"
	releasedRemark  = "<!-- planreview:v1 family=secret&finding=9fb6a310f65bdd81&scope=app&target=k8s -->\n❌ **A credential reaches the command line of `api`**\n"
	interruptedHead = "985e10b7bdea68396e3275be978e05e8c76bd5f6"
)

// restoreDatabase unpacks the first release's database, with the interrupted job turned to a commit of this test.
func restoreDatabase(t *testing.T, dir, head string) error {
	t.Helper()
	packed, err := os.Open("../../testdata/released/app.db.gz")
	if err != nil {
		return err
	}
	defer func() { _ = packed.Close() }()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(unpacked)
	file := filepath.Join(dir, "planreview.db")
	if err := errors.Join(err, os.WriteFile(file, data, 0o600)); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(t.Context(), "UPDATE river_job SET args = jsonb(replace(json(args), $1, $2))", interruptedHead, head)
	return errors.Join(err, db.Close())
}

func TestTakesOverFromTheFirstRelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	interrupted := w.Commit(w.base, fake.Manifest, leak(8))
	w.Push(8, w.base, interrupted)
	w.Push(7, w.base, w.Commit(w.base, fake.Manifest, leak(7)))
	w.Comment(7, fake.AppBot, releasedComment)
	w.Remark(7, fake.AppBot, fake.Manifest, 8, releasedRemark)
	if err := restoreDatabase(t, w.env["PLANREVIEW_DATA_DIR"], interrupted); err != nil {
		t.Fatal(err)
	}

	p := w.start()
	pushed := w.push(7, leak(70))
	p.settle()
	w.mustHaveOneReview(7, pushed)
	w.mustHaveOneReview(8, interrupted)
}
