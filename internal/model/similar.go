package model

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// NearTwin returns the candidate that a name was most likely meant to be, or "" when none is close.
// Close is a slip of a letter or two, or the same words with one more or fewer.
func NearTwin(name string, candidates []string) string {
	best, bestDistance := "", 0
	for _, candidate := range candidates {
		if candidate == name {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		shortest := min(len(name), len(candidate))
		near := distance == 0 || distance == 1 && shortest >= 4 || distance == 2 && shortest >= 10 || oneWordApart(words(name), words(candidate))
		if near && (best == "" || distance < bestDistance || distance == bestDistance && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_./", r) })
}

func oneWordApart(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) == len(b) {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	for skip := range b {
		if len(a) > 0 && slices.Equal(a, slices.Concat(b[:skip], b[skip+1:])) {
			return true
		}
	}
	return false
}
