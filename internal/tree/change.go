package tree

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/planreview/planreview/internal/source"
)

// Change is the difference between two trees. It is safe for concurrent use.
type Change struct {
	Base, Head *Tree
	// Files lists, in order, every path that was added, removed or edited.
	Files []string

	differs        map[string]bool
	added, removed []entry
	renames        func() map[string]string

	mu    sync.Mutex
	hunks map[string][]lcs.Diff
}

// Compare returns the change from base to head. It reads no file until a line or a rename is asked for.
func Compare(base, head *Tree) *Change {
	c := &Change{Base: base, Head: head, hunks: map[string][]lcs.Diff{}}
	c.renames = sync.OnceValue(c.findRenames)
	before, after := base.entries, head.entries
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].path < after[0].path:
			c.Files, c.removed, before = append(c.Files, before[0].path), append(c.removed, before[0]), before[1:]
		case len(before) == 0 || after[0].path < before[0].path:
			c.Files, c.added, after = append(c.Files, after[0].path), append(c.added, after[0]), after[1:]
		default:
			if before[0].id != after[0].id {
				c.Files = append(c.Files, after[0].path)
			}
			before, after = before[1:], after[1:]
		}
	}
	c.differs = make(map[string]bool, len(c.Files))
	for _, name := range c.Files {
		c.differs[name] = true
	}
	return c
}

// Changed reports whether a path was added, removed or edited.
func (c *Change) Changed(name string) bool { return c.differs[name] }

// OldName returns the path that a file of the head had at the base. It is false for a new file.
func (c *Change) OldName(name string) (string, bool) {
	if c.Base.IsFile(name) {
		return name, true
	}
	old, ok := c.renames()[name]
	return old, ok
}

// NewName returns the path that a file of the base has at the head. It is false for a deleted file.
func (c *Change) NewName(name string) (string, bool) {
	if c.Head.IsFile(name) {
		return name, true
	}
	for renamed, old := range c.renames() {
		if old == name {
			return renamed, true
		}
	}
	return "", false
}

// Touched returns the first line of a range of the head that the change wrote.
func (c *Change) Touched(r source.Range) (int, bool) {
	for _, hunk := range c.diff(r.File) {
		if first := max(r.Line, hunk.ReplStart+1); first <= min(r.Last(), hunk.ReplEnd) {
			return first, true
		}
	}
	return 0, false
}

// Rewritten reports whether the change removed or replaced a line of a range of the base.
func (c *Change) Rewritten(r source.Range) bool {
	name, ok := c.NewName(r.File)
	return !ok || slices.ContainsFunc(c.diff(name), func(hunk lcs.Diff) bool {
		return max(r.Line, hunk.Start+1) <= min(r.Last(), hunk.End)
	})
}

// Follow returns where a line of the base stands at the head; for a removed line, where it stood.
// It is false when the file is gone.
func (c *Change) Follow(r source.Range) (source.Range, bool) {
	name, ok := c.NewName(r.File)
	if !ok {
		return r, false
	}
	line := r.Line
	for _, hunk := range c.diff(name) {
		if r.Line <= hunk.Start {
			break
		}
		line = r.Line - hunk.End + hunk.ReplEnd
		if r.Line <= hunk.End {
			line = min(hunk.ReplStart+r.Line-hunk.Start, max(hunk.ReplEnd, hunk.ReplStart+1))
		}
	}
	return source.At(name, max(1, min(line, len(lines(c.Head, name))))), true
}

// diff returns the hunks of a file of the head, in lines counted from 0.
func (c *Change) diff(name string) []lcs.Diff {
	if !c.Changed(name) {
		return nil
	}
	old, existed := c.OldName(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	hunks, ok := c.hunks[name]
	if !ok {
		var before []string
		if existed {
			before = lines(c.Base, old)
		}
		hunks = lcs.DiffLines(before, lines(c.Head, name))
		c.hunks[name] = hunks
	}
	return hunks
}

// lines treats a file that cannot be read as empty; the loaders report it.
func lines(t *Tree, name string) []string {
	text, _ := t.Text(name)
	if len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// sharedSuffix counts the trailing path elements that two paths have in common.
func sharedSuffix(a, b string) int {
	n := 0
	for ; a != "." && b != "." && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
		n++
	}
	return n
}
