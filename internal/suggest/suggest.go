// Package suggest finds the name that a wrong one was probably meant to be.
package suggest

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// NearTwin returns the candidate that a name was most likely meant to be, or "" when none is close.
// Close is a misspelling, or the same words with one more or fewer.
func NearTwin(name string, candidates []string) string {
	return closest(name, candidates, func(candidate string, distance int) bool {
		return isSlip(name, candidate, distance) || oneWordApart(words(name), words(candidate))
	})
}

// Misspelling returns the candidate that differs from a name by a slip of a letter or two, or "".
func Misspelling(name string, candidates []string) string {
	return closest(name, candidates, func(candidate string, distance int) bool { return isSlip(name, candidate, distance) })
}

// SameStem reports whether two names start with the same word.
func SameStem(a, b string) bool {
	first, second := words(a), words(b)
	return len(first) > 0 && len(second) > 0 && first[0] == second[0]
}

func closest(name string, candidates []string, near func(candidate string, distance int) bool) string {
	best, bestDistance := "", 0
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if candidate != name && near(candidate, distance) && (best == "" || distance < bestDistance || distance == bestDistance && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// isSlip does not count members of a series, such as db-1 and db-2 or pg-ro and pg-rw.
func isSlip(a, b string, distance int) bool {
	letters := func(text string) string {
		return strings.Join(slices.DeleteFunc(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }),
			func(word string) bool { return len(word) < 3 }), "")
	}
	if slices.Equal(words(a), words(b)) {
		return true
	}
	shortest := min(len(a), len(b))
	return letters(a) != letters(b) && (distance == 1 && max(len(a), len(b)) >= 4 || distance == 2 && (shortest >= 8 || isSwap(a, b)))
}

// isSwap finds two neighbouring letters that have changed places.
func isSwap(a, b string) bool {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b {
			return true
		}
	}
	return false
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

// DidYouMean returns a parenthesis that suggests the nearest candidate, or "" when none is near.
func DidYouMean(name string, candidates []string) string {
	if best := Likest(name, candidates); best != "" {
		return " (did you mean `" + best + "`?)"
	}
	return ""
}

// Likest returns the candidate that is most like a name, or "" when none is half like it. Alone, that is no evidence.
func Likest(name string, candidates []string) string {
	name = strings.ToLower(name)
	best, bestScore := "", 0.49
	for _, candidate := range candidates {
		// People leave out a rule's family, or guess the wrong one.
		score := max(levenshtein.Match(name, candidate, nil), 0.95*levenshtein.Match(path.Base(name), path.Base(candidate), nil))
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}
