package tree

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// maxRenamePairs bounds the comparison of edited files, as git's own rename limit does.
const maxRenamePairs = 250_000

type renameCandidate struct {
	from, to   string
	similarity float64
}

// findRenames pairs added files with removed ones that share at least half their lines, best first.
// git cannot do it here: an untracked file is in no tree that it could compare.
func (c *Change) findRenames() map[string]string {
	var candidates []renameCandidate
	byID := map[string][]string{}
	for _, e := range c.removed {
		byID[e.id] = append(byID[e.id], e.path)
	}
	var edited []entry
	for _, e := range c.added {
		for _, from := range byID[e.id] {
			candidates = append(candidates, renameCandidate{from, e.path, 1})
		}
		if len(byID[e.id]) == 0 {
			edited = append(edited, e)
		}
	}
	if len(edited)*len(c.removed) <= maxRenamePairs {
		candidates = append(candidates, c.similarFiles(edited)...)
	}
	slices.SortStableFunc(candidates, func(a, b renameCandidate) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), sharedSuffix(b.from, b.to)-sharedSuffix(a.from, a.to))
	})
	renames, taken := map[string]string{}, map[string]bool{}
	for _, pair := range candidates {
		if _, done := renames[pair.to]; !done && !taken[pair.from] {
			renames[pair.to], taken[pair.from] = pair.from, true
		}
	}
	return renames
}

func (c *Change) similarFiles(added []entry) []renameCandidate {
	var candidates []renameCandidate
	before := map[string]map[string]bool{}
	for _, to := range added {
		var after map[string]bool
		for _, from := range c.removed {
			if format(from.path) != format(to.path) {
				continue
			}
			if after == nil {
				after = lineSet(c.Head, to.path)
			}
			if before[from.path] == nil {
				before[from.path] = lineSet(c.Base, from.path)
			}
			shared := 0
			for line := range after {
				if before[from.path][line] {
					shared++
				}
			}
			if similarity := float64(shared) / float64(max(len(after), len(before[from.path]), 1)); similarity >= 0.5 {
				candidates = append(candidates, renameCandidate{from.path, to.path, similarity})
			}
		}
	}
	return candidates
}

func format(name string) string {
	return strings.Replace(path.Ext(name), ".yml", ".yaml", 1)
}

func lineSet(t *Tree, name string) map[string]bool {
	set := map[string]bool{}
	for _, line := range lines(t, name) {
		set[strings.TrimSpace(line)] = true
	}
	return set
}
