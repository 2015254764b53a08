package worker

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func recurse(n int) int { return recurse(n+1) + n } //nolint:staticcheck // It is meant to overflow the stack.

func failure(err error) Result {
	if err != nil {
		return Result{Failure: err.Error()}
	}
	return Result{}
}

func TestMain(m *testing.M) {
	ServeIfWorker(map[string]Renderer{
		"read": func(input []byte, files Files) Result { return Result{Output: files(string(input)).Data} },
		"pid": func(input []byte, _ Files) Result {
			return Result{Output: []byte(strconv.Itoa(os.Getpid())), Retire: len(input) > 0}
		},
		"panic":    func(input []byte, _ Files) Result { panic(string(input)) },
		"overflow": func([]byte, Files) Result { return Result{Output: []byte{byte(recurse(0))}} },
		"hang":     func([]byte, Files) Result { time.Sleep(time.Hour); return Result{} },
		"grow": func([]byte, Files) Result {
			held := make([]byte, 2*MemoryLimit)
			time.Sleep(time.Hour)
			return Result{Output: held}
		},
		"run": func([]byte, Files) Result {
			return failure(exec.CommandContext(context.Background(), "git", "version").Run())
		},
		"get": func(input []byte, _ Files) Result {
			_, err := new(http.Client).Get(string(input)) //nolint:noctx,bodyclose // This is how kustomize fetches.
			return failure(err)
		},
	})
	os.Exit(m.Run())
}

func TestABadJobCostsOnlyItself(t *testing.T) {
	for renderer, want := range map[string]string{"panic": "crashes", "overflow": "crashes", "grow": "MB of memory", "hang": "did not finish"} {
		pool := NewPool(Deadline)
		if renderer == "hang" {
			pool.deadline = 50 * time.Millisecond
		}
		_, err := pool.Run(t.Context(), Job{Renderer: renderer, Input: []byte("c4nary")}, nil)
		if stopped, ok := errors.AsType[*StoppedError](err); !ok || !strings.Contains(stopped.Reason, want) || strings.Contains(stopped.Reason, "c4nary") {
			t.Errorf("%s gives %v, want %q", renderer, err, want)
		}
		pool.deadline = Deadline
		result, err := pool.Run(t.Context(), Job{Renderer: "read", Input: []byte("a.yaml")}, func(name string) File { return File{Data: []byte("in " + name)} })
		if err != nil || string(result.Output) != "in a.yaml" {
			t.Errorf("after %s, the next job gives %q, %v", renderer, result.Output, err)
		}
		pool.Close()
	}
}

func TestAWorkerIsReusedUntilItRetires(t *testing.T) {
	pool := NewPool(Deadline)
	defer pool.Close()
	var pids []string
	for _, retire := range []string{"", "retire", ""} {
		result, err := pool.Run(t.Context(), Job{Renderer: "pid", Input: []byte(retire)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		pids = append(pids, string(result.Output))
	}
	if pids[0] != pids[1] || pids[1] == pids[2] {
		t.Errorf("the processes are %v", pids)
	}
}

func TestAWorkerCannotFetchOrRun(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	pool := NewPool(Deadline)
	defer pool.Close()
	for _, job := range []Job{{Renderer: "get", Input: []byte(server.URL)}, {Renderer: "run"}} {
		if result, err := pool.Run(t.Context(), job, nil); err != nil || result.Failure == "" || requests.Load() > 0 {
			t.Errorf("%s gives %+v, %v, after %d requests", job.Renderer, result, err, requests.Load())
		}
	}
}
