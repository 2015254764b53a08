package tree

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

var errAbsent = errors.New("git cannot supply its content")

type blob struct {
	data []byte
	err  error
}

// blobs reads objects through one long-lived `git cat-file --batch`, and each of them only once.
type blobs struct {
	command func() *exec.Cmd
	fetch   func(ids []string) error

	mu sync.Mutex
	// failure is set once an object is not to be had. No more are asked for then.
	failure error
	cache   map[string]blob
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func (b *blobs) read(e entry) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, ok := b.cache[e.id]
	if !ok {
		b.load([]entry{e})
		found = b.cache[e.id]
	}
	return found.data, found.err
}

func (b *blobs) prefetch(entries []entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.load(entries)
}

func (b *blobs) load(entries []entry) {
	var ids, paths []string
	for _, e := range entries {
		if _, ok := b.cache[e.id]; !ok && !e.onDisk {
			b.cache[e.id] = blob{err: errAbsent}
			ids, paths = append(ids, e.id), append(paths, e.path)
		}
	}
	if len(ids) == 0 || b.failure != nil {
		return
	}
	done, err := 0, errNotPartial
	// A whole clone that lacks a blob has one file that cannot be read, which few changes concern.
	for next := 0; errors.Is(err, errNotPartial); next = done + 1 {
		if done = next + b.exchange(ids[next:]); done == len(ids) {
			return
		}
		// Where a partial clone misses one, it misses most of the rest too.
		err = b.fetch(ids[done:])
	}
	if err == nil {
		if done += b.exchange(ids[done:]); done == len(ids) {
			return
		}
		err = errors.New("it is still missing after a fetch. Run `git fsck`, or clone again")
	}
	b.failure = fmt.Errorf("git cannot supply `%s`: %w", paths[done], err)
}

// exchange asks for all of ids and returns how many git supplied before the first that it could not.
func (b *blobs) exchange(ids []string) int {
	if b.cmd == nil && b.start() != nil {
		return 0
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	in := b.in
	sending.Go(func() { _, _ = io.WriteString(in, strings.Join(ids, "\n")+"\n") }) // A failure shows as a missing answer.
	for i, id := range ids {
		found, err := b.next()
		if err != nil {
			b.stop()
			return i
		}
		b.cache[id] = found
	}
	return len(ids)
}

func (b *blobs) next() (blob, error) {
	// <id> <type> <size>, or <id> missing
	header, err := b.out.ReadSlice('\n')
	if err != nil {
		return blob{}, err
	}
	size, err := strconv.Atoi(string(header[bytes.LastIndexByte(header, ' ')+1 : len(header)-1]))
	if err != nil {
		return blob{}, errAbsent
	}
	if size > MaxFileSize {
		_, err = b.out.Discard(size + 1)
		return blob{err: errTooLarge}, err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(b.out, data)
	return blob{data: data[:size:size]}, err
}

func (b *blobs) start() error {
	cmd := b.command()
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd, b.in, b.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (b *blobs) stop() {
	if b.cmd == nil {
		return
	}
	_ = b.in.Close()
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait() // Its exit status says nothing that the answers did not.
	b.cmd = nil
}

func (b *blobs) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}
