package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/planreview/planreview/internal/github"
)

// maxFetches retires a clone before its packs and refs slow git down. Nothing is ever collected under a running review.
const maxFetches = 200

// cache keeps shallow bare clones within a size, and drops the longest unused first.
type cache struct {
	dir          string
	size, memory int64

	mu     sync.Mutex
	clones map[int64]*clone
}

// clone is one repository on disk. Reviews read it side by side, while one at a time fetches.
type clone struct {
	repository int64
	dir        string
	fetching   chan struct{}
	// fetches belongs to whoever is fetching, and the rest to the cache's lock.
	fetches int
	users   int
	size    int64
	used    time.Time
}

// newCache starts empty, because a process that was killed leaves git's locks behind.
func newCache(parent string, size, memory int64) (*cache, error) {
	_ = os.RemoveAll(parent) // A git that outlived its server may still be writing. The next start gets the rest.
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	return &cache{dir: dir, size: size, memory: memory, clones: map[int64]*clone{}}, err
}

// open returns a repository's clone, which stays on disk until it is closed.
func (c *cache) open(repository int64) (*clone, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clones[repository] == nil {
		dir, err := os.MkdirTemp(c.dir, strconv.FormatInt(repository, 10)+"-")
		if err != nil {
			return nil, err
		}
		c.clones[repository] = &clone{repository: repository, dir: dir, fetching: make(chan struct{}, 1)}
	}
	c.clones[repository].users++
	return c.clones[repository], nil
}

func (c *cache) close(closed *clone) {
	c.mu.Lock()
	closed.users, closed.used = closed.users-1, time.Now()
	var unwanted []string
	if closed.users == 0 && c.clones[closed.repository] != closed {
		unwanted = append(unwanted, closed.dir)
	}
	total := c.total()
	for _, old := range slices.SortedFunc(maps.Values(c.clones), func(a, b *clone) int { return a.used.Compare(b.used) }) {
		if total > c.size && old.users == 0 {
			delete(c.clones, old.repository)
			total, unwanted = total-old.size, append(unwanted, old.dir)
		}
	}
	c.mu.Unlock()
	for _, dir := range unwanted {
		_ = os.RemoveAll(dir) // The next start removes what is left.
	}
}

func (c *cache) total() (size int64) {
	for _, kept := range c.clones {
		size += kept.size
	}
	return size
}

func (c *cache) bytes() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return float64(c.total())
}

// fetch brings a pull request's commits into a clone, and returns their merge base and the newest commit of the base.
func (c *cache) fetch(ctx context.Context, into *clone, client *github.Client, pull github.Pull) (base, tip string, err error) {
	select {
	case into.fetching <- struct{}{}:
		defer func() { <-into.fetching }()
	case <-ctx.Done():
		return "", "", context.Cause(ctx)
	}
	var tooLarge error = &stoppedError{github.Failure, fmt.Sprintf("The repository takes more than %s on disk (`PLANREVIEW_CACHE_SIZE`)", humanize.IBytes(uint64(c.size)))}
	if into.fetches > 0 {
		tooLarge = errors.New("the clone has outgrown the cache, and is made afresh")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
			if sizeOf(into.dir) > c.size {
				cancel(tooLarge)
			}
		}
	}()

	git := client.Clone(into.dir)
	git.Cache, git.Env = true, gitLimits(c.memory)
	if into.fetches++; into.fetches == 1 {
		_, err = git.Git(ctx, "init", "--quiet", "--bare", "--template=")
	}
	if err == nil {
		base, tip, err = git.Pull(ctx, pull)
	}
	size := sizeOf(into.dir)
	if size > c.size {
		err = tooLarge
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A fetch that failed may have left locks.
	if into.size = size; (err != nil || into.fetches >= maxFetches) && c.clones[into.repository] == into {
		delete(c.clones, into.repository)
	}
	return base, tip, err
}

// gitLimits makes git give up on an object that would not fit into a review's memory.
func gitLimits(memory int64) []string {
	const least = 256 << 20 // git's own buffers
	return []string{"GIT_ALLOC_LIMIT=" + strconv.FormatInt(max(memory, least), 10)}
}

func sizeOf(dir string) (size int64) {
	// Files come and go while git works, and those do not count.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
