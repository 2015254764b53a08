package tree

import (
	"iter"
	"slices"

	"github.com/planreview/planreview/internal/source"
)

// Texts yields, in order, each file whose name matches, with what Text returns for it, which is nothing where it cannot be read.
// For many files that costs a fraction of asking for each.
func (t *Tree) Texts(match func(name string) bool) iter.Seq2[string, []byte] {
	return t.texts(func(e entry) bool { return match(e.path) })
}

func (t *Tree) texts(match func(entry) bool) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		entries := slices.DeleteFunc(slices.Clone(t.entries), func(e entry) bool { return e.kind == submodule || !match(e) })
		t.contents.prefetch(entries)
		for _, e := range entries {
			var data []byte
			if e.kind == regular {
				data, _ = t.readEntry(e.path, e)
			} else {
				data, _ = t.ReadFile(e.path)
			}
			if !yield(e.path, source.Decode(data)) {
				return
			}
		}
	}
}

// Replaced is Texts for those files of the base that may read otherwise at the head.
func (c *Change) Replaced(match func(name string) bool) iter.Seq2[string, []byte] {
	return c.Base.texts(func(e entry) bool { return (e.kind == symlink || c.differs[e.path]) && match(e.path) })
}

// Texts yields the matching files of both sides. One that is the same on both comes once.
func (c *Change) Texts(match func(name string) bool) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, side := range []iter.Seq2[string, []byte]{c.Head.Texts(match), c.Replaced(match)} {
			for name, text := range side {
				if !yield(name, text) {
					return
				}
			}
		}
	}
}
