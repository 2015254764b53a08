// Package worker runs renderers in subprocesses of this binary, under a deadline and a memory limit.
// A renderer reads files only by asking its parent, and has no PATH, environment or network client.
package worker

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Deadline is the longest that one job may take.
	Deadline = 60 * time.Second
	// MemoryLimit is the most that a worker may hold.
	MemoryLimit = 1 << 30
	// ExitOutOfMemory is the exit status of a process that outgrows its Limit.
	ExitOutOfMemory = 86

	workerVariable = "PLANREVIEW_WORKER"
)

// Job asks the named renderer to render Input.
type Job struct {
	Renderer string
	Input    []byte
	// Known answers the questions that the renderer is sure to ask, which saves a round trip for each.
	Known map[string]File
	// Brief is set for a job that takes less time than a process takes to start.
	Brief bool
}

// Result is what a renderer made of a job.
type Result struct {
	Output []byte
	// Failure is the renderer's own error. It can quote the input, so it must never be shown as it is.
	Failure string
	// Retire asks for a fresh process, because this one's global state is spoilt.
	Retire bool
}

// File answers a renderer's question about a path.
type File struct {
	// Path is the path with its symlinks resolved.
	Path   string
	Exists bool
	IsDir  bool
	Data   []byte
}

// Files looks a path up for a renderer.
type Files func(name string) File

// StoppedError says why a renderer gave no result. It is safe to show.
type StoppedError struct{ Reason string }

func (e *StoppedError) Error() string { return e.Reason }

// message travels from worker to parent: a question, or the job's result.
type message struct {
	Ask      string
	Result   *Result
	Panicked bool
}

// A worker takes about startTime to start, in which a busy one gets through fewJobs brief jobs. So the first few wait for it.
const (
	startTime = 40 * time.Millisecond
	fewJobs   = 4
)

// Pool starts workers as they are needed, up to one a core, and reuses them.
type Pool struct {
	deadline time.Duration
	// slots holds a token for each process, and idle those that have no job.
	slots   chan struct{}
	idle    chan *process
	warming sync.Once
	jobs    atomic.Int64
}

// NewPool returns a pool without processes. Close it when done.
func NewPool(deadline time.Duration) *Pool {
	size := runtime.GOMAXPROCS(0)
	return &Pool{deadline: deadline, slots: make(chan struct{}, size), idle: make(chan *process, size)}
}

// Close stops the workers. No job may be running.
func (p *Pool) Close() {
	for len(p.idle) > 0 {
		p.retire(<-p.idle)
	}
}

// Warm starts the first worker, so that it is ready when the first job is.
func (p *Pool) Warm() {
	p.warming.Do(func() {
		select {
		case p.slots <- struct{}{}:
			if w, err := p.start(); err == nil { // Run reports a failure.
				p.idle <- w
			}
		default:
		}
	})
}

// take returns an idle worker, or a new one where there is room.
func (p *Pool) take(ctx context.Context, job Job) (*process, error) {
	var patience time.Duration
	if p.jobs.Add(1) <= fewJobs && job.Brief && len(p.slots) > 0 {
		patience = startTime
	}
	select {
	case w := <-p.idle:
		return w, nil
	case <-time.After(patience):
	}
	select {
	case w := <-p.idle:
		return w, nil
	default:
	}
	select {
	case w := <-p.idle:
		return w, nil
	case p.slots <- struct{}{}:
		return p.start()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// start fills the slot that the caller has taken.
func (p *Pool) start() (*process, error) {
	w, err := start()
	if err != nil {
		<-p.slots
		return nil, fmt.Errorf("cannot start a worker process: %w", err)
	}
	return w, nil
}

// retire stops a worker, frees its slot and returns its exit status.
func (p *Pool) retire(w *process) int {
	defer func() { <-p.slots }()
	return w.stop()
}

// Run renders one job. A *StoppedError concerns that job alone; any other error concerns the run.
func (p *Pool) Run(ctx context.Context, job Job, files Files) (Result, error) {
	w, err := p.take(ctx, job)
	if err != nil {
		return Result{}, err
	}

	limited, cancel := context.WithTimeout(ctx, p.deadline)
	defer cancel()
	spare := context.AfterFunc(limited, func() { _ = w.cmd.Process.Kill() })
	answer, err := w.converse(job, files)
	if spare() && err == nil && !answer.Panicked && !answer.Result.Retire {
		p.idle <- w
		return *answer.Result, nil
	}
	code := p.retire(w)
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case err == nil && !answer.Panicked:
		return *answer.Result, nil
	case limited.Err() != nil:
		return Result{}, &StoppedError{fmt.Sprintf("it did not finish within %s", p.deadline)}
	case code == ExitOutOfMemory:
		return Result{}, &StoppedError{fmt.Sprintf("it needs more than %d MB of memory", MemoryLimit>>20)}
	default:
		return Result{}, &StoppedError{"it crashes on this input"}
	}
}
