// Package testrepo builds real git repositories, and finds real tools, for tests.
package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a git repository in a temporary folder, on the branch main.
type Repo struct {
	Dir string
	t   testing.TB
}

// New returns an empty repository.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: filepath.Join(t.TempDir(), "repo"), t: t}
	r.check(os.Mkdir(r.Dir, 0o750))
	r.Git("init", "-q", "-b", "main")
	return r
}

func (r *Repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Git runs git in the repository, without the user's own configuration, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "gc.auto=0"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_SYSTEM="+os.DevNull)
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		cmd.Env = append(cmd.Env, role+"NAME=test", role+"EMAIL=test@example.com", role+"DATE=2026-01-01T00:00:00Z")
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Path returns where a file of the repository is on disk.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Write creates or replaces a file.
func (r *Repo) Write(name, text string) {
	r.t.Helper()
	r.check(os.MkdirAll(filepath.Dir(r.Path(name)), 0o750))
	r.check(os.WriteFile(r.Path(name), []byte(text), 0o600))
}

// Edit replaces every occurrence of a text that the file must hold.
func (r *Repo) Edit(name, old, replacement string) {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.check(err)
	if !strings.Contains(string(data), old) {
		r.t.Fatalf("%s lacks %q", name, old)
	}
	r.Write(name, strings.ReplaceAll(string(data), old, replacement))
}

// Commit commits everything and returns the commit's ID.
func (r *Repo) Commit() string {
	r.t.Helper()
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "test")
	return r.Git("rev-parse", "HEAD")
}

// Tool returns the path of a program that a test needs. Without it the test is skipped, except in CI, where it fails.
func Tool(t testing.TB, name string) string {
	t.Helper()
	found, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not on PATH, and CI must run every test", name)
	}
	if err != nil {
		t.Skipf("%s is not on PATH; .ci/tools installs it", name)
	}
	return found
}
