// Package tree presents a commit, a working tree or a plain folder as a read-only set of files.
// Nothing outside the tree can be read through it, whatever paths and symlinks say.
package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/source"
)

// MaxFileSize is the size of the largest file that is read.
const MaxFileSize = 32 << 20

const maxSymlinkHops = 16

// ErrUnreadable marks a file that the tree lists but cannot supply. It is a gap in the review,
// whereas fs.ErrNotExist is a fact about the repository.
var ErrUnreadable = errors.New("cannot be read")

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MB", MaxFileSize>>20)

type entryKind uint8

const (
	regular entryKind = iota
	symlink
	submodule
)

type entry struct {
	path string
	// id is equal for equal contents. It is empty where the tree is never compared.
	id   string
	kind entryKind
	// onDisk is set when the content is not in git's object store.
	onDisk bool
}

// contents supplies the bytes of a tree's entries. A symlink's content is its destination.
type contents interface {
	read(e entry) ([]byte, error)
	// prefetch makes reading the entries cheap.
	prefetch(entries []entry)
}

// Tree is a set of files, named by slash-separated paths from its root. It is safe for concurrent use.
type Tree struct {
	entries  []entry // sorted by path
	contents contents
	special  []entry // symlinks and submodules
	// symlinks maps each destination to the symlinks that lead there.
	symlinks func() map[string][]string
	mounts   sync.Map
}

func newTree(entries []entry, from contents) *Tree {
	byPath := func(a, b entry) int { return strings.Compare(a.path, b.path) }
	if !slices.IsSortedFunc(entries, byPath) {
		slices.SortFunc(entries, byPath)
	}
	t := &Tree{entries: entries, contents: from}
	for _, e := range entries {
		if e.kind != regular {
			t.special = append(t.special, e)
		}
	}
	t.symlinks = sync.OnceValue(func() map[string][]string {
		links := map[string][]string{}
		for _, e := range t.special {
			if destination, err := t.Resolve(e.path); err == nil {
				links[destination] = append(links[destination], e.path)
			}
		}
		return links
	})
	return t
}

func (t *Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, name, func(e entry, name string) int { return strings.Compare(e.path, name) })
}

func (t *Tree) entry(name string) (entry, bool) {
	if i, ok := t.search(name); ok {
		return t.entries[i], true
	}
	return entry{}, false
}

// Resolve cleans a path and follows its symlinks. The result need not exist.
func (t *Tree) Resolve(name string) (string, error) {
	resolved := path.Clean(name)
	if m, dir, inside := t.mounted(resolved); m != nil {
		inside, err := m.Resolve(inside)
		return path.Join(dir, inside), err
	}
	for range maxSymlinkHops {
		if resolved == ".." || strings.HasPrefix(resolved, "../") || path.IsAbs(resolved) {
			return "", unreadable(name, errors.New("it lies outside the repository"))
		}
		e, ok := t.specialAbove(resolved)
		if !ok {
			return resolved, nil
		}
		if e.kind == submodule {
			return "", unreadable(name, fmt.Errorf("it lies in the submodule `%s`", e.path))
		}
		destination, err := t.contents.read(e)
		if err != nil {
			return "", unreadable(name, err)
		}
		from := path.Dir(e.path)
		if path.IsAbs(string(destination)) {
			from = "/"
		}
		resolved = path.Join(from, string(destination), resolved[len(e.path):])
	}
	return "", unreadable(name, errors.New("its symlinks form a loop"))
}

// specialAbove finds the symlink or submodule that is name or one of its folders.
func (t *Tree) specialAbove(name string) (entry, bool) {
	if len(t.special) == 0 {
		return entry{}, false
	}
	for ; name != "."; name = path.Dir(name) {
		if e, ok := t.entry(name); ok {
			return e, e.kind != regular
		}
	}
	return entry{}, false
}

func unreadable(name string, cause error) error {
	return fmt.Errorf("`%s` %w: %w", name, ErrUnreadable, cause)
}

// danglingLink is the destination of a symlink, at which there is nothing.
type danglingLink string

func (l danglingLink) Error() string {
	return "it is a link to `" + string(l) + "`, which does not exist"
}

func (danglingLink) Unwrap() error { return fs.ErrNotExist }

// ReadFile returns a file's bytes, which the caller must not change.
// The error is fs.ErrNotExist or ErrUnreadable, or both for a dangling link, and is safe to show.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	if m, _, inside := t.mounted(path.Clean(name)); m != nil {
		return m.ReadFile(inside)
	}
	resolved, err := t.Resolve(name)
	if err != nil {
		return nil, err
	}
	e, ok := t.entry(resolved)
	if link, listed := t.entry(path.Clean(name)); !ok && listed && link.kind == symlink && !t.IsDir(resolved) {
		return nil, unreadable(name, danglingLink(resolved))
	}
	if !ok {
		return nil, fmt.Errorf("`%s`: %w", name, fs.ErrNotExist)
	}
	return t.readEntry(name, e)
}

func (t *Tree) readEntry(name string, e entry) ([]byte, error) {
	data, err := t.contents.read(e)
	if err != nil {
		return nil, unreadable(name, err)
	}
	if bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) {
		return nil, unreadable(name, errors.New("it is a Git LFS pointer"))
	}
	if bytes.HasPrefix(data, []byte("\x00GITCRYPT\x00")) {
		return nil, unreadable(name, errors.New("it is encrypted with git-crypt"))
	}
	return data, nil
}

// Text is ReadFile followed by source.Decode.
func (t *Tree) Text(name string) ([]byte, error) {
	data, err := t.ReadFile(name)
	return source.Decode(data), err
}

// Prefetch reads many files in one round trip, so that reading each of them afterwards is cheap.
func (t *Tree) Prefetch(names []string) {
	entries := make([]entry, 0, len(names))
	for _, name := range names {
		if e, ok := t.entry(name); ok && e.kind != submodule {
			entries = append(entries, e)
		}
	}
	t.contents.prefetch(entries)
}

// IsFile reports whether name is a file, after symlinks.
func (t *Tree) IsFile(name string) bool {
	if m, _, inside := t.mounted(path.Clean(name)); m != nil {
		return m.IsFile(inside)
	}
	resolved, err := t.Resolve(name)
	_, ok := t.search(resolved)
	return err == nil && ok
}

// IsSubmodule reports whether name is a commit of another repository.
func (t *Tree) IsSubmodule(name string) bool {
	e, ok := t.entry(name)
	return ok && e.kind == submodule
}

// IsDir reports whether name is a folder with a file somewhere below it, after symlinks.
func (t *Tree) IsDir(name string) bool {
	if m, _, inside := t.mounted(path.Clean(name)); m != nil {
		return m.IsDir(inside)
	}
	resolved, err := t.Resolve(name)
	return err == nil && len(t.below(resolved)) > 0
}

func (t *Tree) below(dir string) []entry {
	if dir == "." {
		return t.entries
	}
	from, _ := t.search(dir + "/")
	to, _ := t.search(dir + "0") // '0' follows '/'
	return t.entries[from:to]
}

// Find returns, in order, the files at any depth below dir that match. A nil match takes all.
func (t *Tree) Find(dir string, match func(name string) bool) []string {
	var names []string
	prefix := ""
	if m, top, inside := t.mounted(dir); m != nil {
		t, prefix, dir = m.Tree, top+"/", inside
	}
	for _, e := range t.below(dir) {
		if e.kind != submodule && (match == nil || match(prefix+e.path)) {
			names = append(names, prefix+e.path)
		}
	}
	return names
}

// List returns, in order, the files directly in dir.
func (t *Tree) List(dir string) []string {
	start := len(dir) + 1
	if dir == "." {
		start = 0
	}
	return t.Find(dir, func(name string) bool { return !strings.Contains(name[start:], "/") })
}

// Aliases returns the other paths under which symlinks make name appear.
func (t *Tree) Aliases(name string) []string {
	var aliases []string
	for above := name; above != "." && above != "/"; above = path.Dir(above) {
		for _, link := range t.symlinks()[above] {
			aliases = append(aliases, link+name[len(above):])
		}
	}
	return aliases
}

// Within reports whether name is dir or lies below it.
func Within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir) && name[len(dir)] == '/'
}
