package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Repo is a git repository of any layout. It is only ever read.
type Repo struct {
	// Root is the top of the working tree, or empty for a bare repository.
	Root string

	dir     string
	env     []string
	sha256  bool
	shallow bool
	blobs   *blobs
}

// Open finds the repository that holds dir. The context bounds every later read. Close it when done.
// env is added to git's environment, to sign in for what a partial clone lacks.
func Open(ctx context.Context, dir string, env ...string) (*Repo, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("git is not on PATH. Install git, or run `planreview lint`, which needs none")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder. Name a git repository, or leave it out to review the current one", dir)
	}
	r := &Repo{dir: dir, env: env}
	// --show-toplevel comes last because it fails in a bare repository, after the rest is printed.
	out, err := r.git(ctx, "rev-parse", "--show-object-format", "--is-shallow-repository", "--show-toplevel")
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	switch {
	case len(lines) >= 2:
	case err != nil && !strings.Contains(err.Error(), "not a git repository"):
		return nil, fmt.Errorf("git cannot open %s: %w", dir, err)
	default:
		return nil, fmt.Errorf("%s is not in a git repository, so there is no change to review. Run `planreview lint %s` to check the files as they stand", dir, dir)
	}
	r.sha256, r.shallow = lines[0] == "sha256", lines[1] == "true"
	if len(lines) > 2 {
		r.Root, r.dir = lines[2], lines[2]
	}
	r.blobs = &blobs{
		command: func() *exec.Cmd { return Git(ctx, r.dir, Offline, "cat-file", "--batch") },
		fetch:   func(ids []string) error { return r.fetchBlobs(ctx, ids) },
		cache:   map[string]blob{},
	}
	return r, nil
}

// Close stops the repository's git process.
func (r *Repo) Close() { r.blobs.close() }

// Err names the first file that a partial clone could not fetch. It voids whatever was concluded from the repository's trees,
// because a reader that only looks whether a file concerns it passes over one that it cannot read.
func (r *Repo) Err() error {
	r.blobs.mu.Lock()
	defer r.blobs.mu.Unlock()
	return r.blobs.failure
}

func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return output(Git(ctx, r.dir, r.env, args...))
}

func output(cmd *exec.Cmd) (string, error) {
	var stdout strings.Builder
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if message := strings.TrimSpace(stderr.String()); err != nil && message != "" {
		err = errors.New(strings.TrimPrefix(message, "fatal: "))
	}
	return stdout.String(), err
}

func (r *Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.git(ctx, args...)
	return strings.TrimSpace(out), err
}

// Commit returns the full ID of the commit that rev names.
func (r *Repo) Commit(ctx context.Context, rev string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	child := rev[:strings.IndexAny(rev+"^", "^~")]
	switch {
	case err == nil:
		return id, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case r.shallow:
		return "", fmt.Errorf("unknown revision %q in this shallow clone. Run `git fetch --unshallow`, or check out with `fetch-depth: 0`", rev)
	case child != rev && child != "" && r.has(ctx, child):
		return "", fmt.Errorf("unknown revision %q: the history of %s is not that long. To review a first commit, run `planreview lint`", rev, child)
	default:
		return "", fmt.Errorf("unknown revision %q. Check the name with `git branch --all`, or bring it in with `git fetch`", rev)
	}
}

func (r *Repo) has(ctx context.Context, rev string) bool {
	_, err := r.Commit(ctx, rev)
	return err == nil
}

// DefaultBranch returns the branch that changes are merged into.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	candidates := []string{
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master",
		"refs/heads/main", "refs/heads/master", "refs/heads/trunk", "refs/heads/develop",
	}
	out, err := r.git(ctx, append([]string{"for-each-ref", "--format=%(refname)"}, candidates...)...)
	if err != nil {
		return "", err
	}
	for _, ref := range candidates {
		if strings.Contains("\n"+out, "\n"+ref+"\n") {
			return ref, nil
		}
	}
	return "", errors.New("cannot tell the default branch. Name it with `--base BRANCH`, or run `git remote set-head origin --auto`")
}

// MergeBase returns the commit at which head left base.
func (r *Repo) MergeBase(ctx context.Context, base, head string) (string, error) {
	id, err := r.line(ctx, "merge-base", base, head)
	switch {
	case err == nil:
		return id, nil
	case r.shallow:
		return "", errors.New("this shallow clone does not hold the merge base. Run `git fetch --unshallow`, or check out with `fetch-depth: 0`")
	default:
		return "", fmt.Errorf("%.9s and %.9s share no history. Pass a `--base` that the head descends from", base, head)
	}
}

// Remotes returns the URLs of the repository's remotes, which may hold credentials.
func (r *Repo) Remotes(ctx context.Context) []string {
	out, _ := r.git(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // It fails when there is none.
	var urls []string
	for line := range strings.Lines(out) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		urls = append(urls, url)
	}
	return urls
}
