// Package server is the GitHub App: it stores each delivery in a queue before it answers, and works the queue off.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/planreview/planreview/internal/github"
)

// maxHomes is how many replicas on PostgreSQL can share one data folder.
const maxHomes = 64

type server struct {
	settings
	app         *github.App
	log         *slog.Logger
	store       *store
	node        *node
	queue       queue
	inbox       inbox
	cache       *cache
	metrics     *metrics
	largeBodies chan struct{}
}

// Serve runs the App until the context ends, and then lets the reviews in progress finish.
func Serve(ctx context.Context, logs io.Writer) (err error) {
	s := &server{log: slog.New(slog.NewJSONHandler(logs, nil)), inbox: make(inbox, maxBatch), largeBodies: make(chan struct{}, maxLargeBodies)}
	if s.settings, err = readSettings(); err != nil {
		return err
	}
	if s.app, err = s.settings.app(); err != nil {
		return err
	}
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("git is not on PATH, and the App fetches with it. Install git")
	}
	homes, open, address := 1, openSQLite, s.dataDir
	if s.databaseURL != "" {
		homes, open, address = maxHomes, openPostgres, s.databaseURL
	}
	home, err := findHome(s.dataDir, homes)
	if err != nil {
		return err
	}
	defer func() { _ = home.lock.Unlock() }()
	riverLog := slog.New(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if s.store, err = open(ctx, address, riverLog); err != nil {
		return err
	}
	defer s.store.close()
	if s.cache, err = newCache(filepath.Join(home.dir, "cache"), s.cacheSize, s.memory); err != nil {
		return fmt.Errorf("cannot write to PLANREVIEW_DATA_DIR: %w", err)
	}
	if s.node, err = join(ctx, s.store, home, s.log); err != nil {
		return fmt.Errorf("cannot register this replica: %w", err)
	}
	if s.queue, err = s.store.newQueue(s.queueConfig(riverLog)); err != nil {
		return err
	}
	s.metrics = newMetrics(s.store, s.cache)
	return s.serve(ctx)
}

func (s *server) serve(ctx context.Context) error {
	listener, err := listen(ctx, cmp.Or(s.listen, ":8080"))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	// The node and the queue outlive ctx: they are stopped in order below.
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer background.Wait()
	defer end()
	background.Go(func() { s.node.live(lasting) })
	background.Go(func() { s.inbox.drain(lasting, s.queue) })
	if _, err := s.queue.Insert(lasting, catchUpJob{Within: redeliveryWindow}, &river.InsertOpts{Queue: upkeep, MaxAttempts: 10}); err != nil {
		return fmt.Errorf("cannot write to the queue: %w", err)
	}
	if err := s.queue.Start(lasting); err != nil {
		return fmt.Errorf("cannot start the queue: %w", err)
	}

	s.log.Info("listening", "address", listener.Addr().String(), "node", s.node.id, "github", s.host.Web, "workers", s.workers)
	err = serveUntil(ctx, listener, s.routes(), s.log)
	s.log.Info("stopping")
	stopping, cancel := context.WithTimeout(lasting, drainTime+5*time.Second)
	defer cancel()
	if stopErr := s.queue.Stop(stopping); stopErr != nil {
		s.log.Warn("some jobs did not stop in time, and will be resumed", "error", stopErr)
		return err
	}
	end()
	background.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if leaveErr := s.node.bury(leaving, s.node.id); leaveErr != nil {
		s.log.Warn("cannot sign off in the database", "error", leaveErr)
	}
	return err
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", s.webhook)
	mux.Handle("GET /metrics", s.metrics.handler)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if err := s.store.db.PingContext(ctx); err != nil {
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w. Set PLANREVIEW_LISTEN to a free address, such as :8081", err)
	}
	return listener, nil
}

// serveUntil answers requests until the context ends, and then finishes those in flight.
func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	web := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if web.Shutdown(finishing) != nil {
		_ = web.Close() // What was not acknowledged is redelivered.
	}
	return nil
}
