package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns are paths from the top of the repository, in which * stays within a name and ** crosses folders.
type Patterns []string

// Name reports whether a pattern matches the path itself.
func (p Patterns) Name(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool { return doublestar.MatchUnvalidated(fromTop(pattern), name) })
}

// Cover reports whether a pattern matches the path or a folder above it.
// As in .gitignore, a pattern that is a single name matches at any depth.
func (p Patterns) Cover(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		switch bare := strings.TrimSuffix(pattern, "/"); {
		case fromTop(pattern) == ".":
			return true
		case strings.Contains(bare, "/"):
			pattern = fromTop(pattern)
		default:
			pattern = "**/" + bare
		}
		for above := name; above != "." && above != "/"; above = path.Dir(above) {
			if doublestar.MatchUnvalidated(pattern, above) {
				return true
			}
		}
		return false
	})
}

func fromTop(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }
