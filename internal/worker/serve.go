package worker

import (
	"encoding/gob"
	"errors"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Renderer does one kind of job inside a worker.
type Renderer func(input []byte, files Files) Result

// ServeIfWorker returns at once in an ordinary process. In a worker it serves jobs and never returns.
// Call it first in main, and in the TestMain of any package whose tests use a Pool.
func ServeIfWorker(renderers map[string]Renderer) {
	if os.Getenv(workerVariable) == "" {
		return
	}
	encoder, decoder := gob.NewEncoder(os.Stdout), gob.NewDecoder(os.Stdin)
	os.Stdout = os.Stderr
	confine()
	files := func(name string) File {
		var file File
		if encoder.Encode(message{Ask: name}) != nil || decoder.Decode(&file) != nil {
			os.Exit(1)
		}
		return file
	}
	for {
		var job Job
		if decoder.Decode(&job) != nil || encoder.Encode(render(renderers[job.Renderer], job, files)) != nil {
			os.Exit(0)
		}
	}
}

func render(renderer Renderer, job Job, files Files) (answer message) {
	defer func() { answer.Panicked = recover() != nil }()
	result := renderer(job.Input, func(name string) File {
		if file, ok := job.Known[name]; ok {
			return file
		}
		return files(name)
	})
	return message{Result: &result}
}

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("planreview does not fetch")
}

func confine() {
	http.DefaultTransport = refusingTransport{}
	Limit(MemoryLimit)
}

// Limit makes this process exit when it holds more memory than the limit, or when its parent is gone.
func Limit(memory int64) {
	debug.SetMaxStack(128 << 20)
	debug.SetMemoryLimit(memory * 3 / 4)
	parent := os.Getppid()
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for range time.Tick(20 * time.Millisecond) {
			metrics.Read(samples)
			if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(memory) {
				os.Exit(ExitOutOfMemory)
			}
			// A runaway job must not outlive a parent that was killed.
			if os.Getppid() != parent {
				os.Exit(1)
			}
		}
	}()
}
