package server

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// River takes a job back from a dead process only once the job's own timeout has passed, which is many minutes.
// So each process is a node that beats in the database, and the others take over from one that has stopped.
const (
	beatInterval = 2 * time.Second
	// A node that cannot beat drops its work after fenceAfter, safely before the others take it after deadAfter.
	fenceAfter = 11 * time.Second
	deadAfter  = 15 * time.Second
	// forgetAfter is how long a pull request's row outlives its last event. Losing it costs one needless review.
	forgetAfter = 30 * 24 * time.Hour
)

var errFenced = errors.New("this replica has lost touch with the database")

// home is the part of the data folder that one process has to itself.
type home struct {
	dir  string
	lock *flock.Flock
}

// findHome takes the first free one of so many homes. The system frees it when its process ends, however that happens.
func findHome(dataDir string, homes int) (home, error) {
	for i := range homes {
		dir := filepath.Join(dataDir, fmt.Sprintf("node-%d", i))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return home{}, fmt.Errorf("cannot write to PLANREVIEW_DATA_DIR: %w", err)
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		if locked, err := lock.TryLock(); err != nil || locked {
			return home{dir, lock}, err
		}
	}
	return home{}, fmt.Errorf("another planreview is serving from %s. Stop it, or set PLANREVIEW_DATABASE_URL to run several replicas", dataDir)
}

// node is this process among the replicas.
type node struct {
	id    string
	store *store
	log   *slog.Logger

	mu sync.Mutex
	// held cancels the work on each subject that this node has claimed.
	held map[string]context.CancelCauseFunc
}

// join registers a new node. Whichever node had this home before is dead, so its work is taken back at once.
func join(ctx context.Context, store *store, h home, log *slog.Logger) (*node, error) {
	n := &node{id: rand.Text(), store: store, log: log, held: map[string]context.CancelCauseFunc{}}
	path := filepath.Join(h.dir, "id")
	if previous, err := os.ReadFile(path); err == nil {
		if err := n.bury(ctx, string(previous)); err != nil {
			return nil, err
		}
	}
	return n, errors.Join(os.WriteFile(path, []byte(n.id), 0o600), n.beat(ctx))
}

func (n *node) beat(ctx context.Context) error {
	_, err := n.store.exec(ctx, "INSERT INTO planreview_node VALUES ($1, {now}) ON CONFLICT (id) DO UPDATE SET seen_at = {now}", n.id)
	return err
}

// live beats, and buries the dead, until the context ends.
func (n *node) live(ctx context.Context) {
	fence := time.AfterFunc(fenceAfter, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, cancel := range n.held {
			cancel(errFenced)
		}
	})
	defer fence.Stop()
	for tick := time.Tick(beatInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, fenceAfter)
		err := n.beat(limited)
		if err == nil {
			fence.Reset(fenceAfter - time.Since(began))
			err = n.buryNext(limited)
		}
		cancel()
		if err != nil && ctx.Err() == nil {
			n.log.Error("cannot reach the database", "error", err)
		}
	}
}

func (n *node) buryNext(ctx context.Context) error {
	var dead string
	err := n.store.row(ctx, "SELECT id FROM planreview_node WHERE seen_at < {now} - $1 AND id <> $2 LIMIT 1", int64(deadAfter.Seconds()), n.id).Scan(&dead)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return n.bury(ctx, dead)
}

// bury frees a node's claims and queues its jobs again. The node's row goes last, so a burial that fails is repeated.
func (n *node) bury(ctx context.Context, dead string) error {
	if _, err := n.store.exec(ctx, "UPDATE planreview_subject SET node = '' WHERE node = $1", dead); err != nil {
		return err
	}
	jobs, err := n.store.exec(ctx, "UPDATE river_job SET state = 'available' WHERE state = 'running' AND {runner} = $1", dead)
	if err != nil {
		return err
	}
	if jobs > 0 {
		n.log.Warn("resuming interrupted work", "node", dead, "jobs", jobs)
	}
	_, err = n.store.exec(ctx, "DELETE FROM planreview_node WHERE id = $1", dead)
	return err
}

func (n *node) forgetOld(ctx context.Context) error {
	_, err := n.store.exec(ctx, "DELETE FROM planreview_subject WHERE node = '' AND claimed_at < {now} - $1", int64(forgetAfter.Seconds()))
	return err
}
