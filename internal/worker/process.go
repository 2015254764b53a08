package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
)

type process struct {
	cmd     *exec.Cmd
	stdin   io.Closer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func start() (*process, error) {
	// A program that does not call ServeIfWorker would start copies of itself without end.
	if os.Getenv(workerVariable) != "" {
		return nil, errors.New("a worker cannot start another")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The process outlives the job that starts it; Run and Close stop it. Its stderr can quote secrets and goes nowhere.
	cmd := exec.CommandContext(context.Background(), self)
	cmd.Env = []string{workerVariable + "=1", "PATH=", "GOMAXPROCS=2", "GOGC=300"}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{cmd: cmd, stdin: stdin, encoder: gob.NewEncoder(stdin), decoder: gob.NewDecoder(stdout)}, nil
}

func (w *process) converse(job Job, files Files) (message, error) {
	err := w.encoder.Encode(job)
	for err == nil {
		var m message
		if err = w.decoder.Decode(&m); err != nil {
			break
		}
		if m.Result != nil || m.Panicked {
			return m, nil
		}
		err = w.encoder.Encode(files(m.Ask))
	}
	return message{}, err
}

// stop ends the process and returns its exit status.
func (w *process) stop() int {
	_ = w.stdin.Close()
	_ = w.cmd.Process.Kill()
	if exit, ok := errors.AsType[*exec.ExitError](w.cmd.Wait()); ok {
		return exit.ExitCode()
	}
	return 0
}
