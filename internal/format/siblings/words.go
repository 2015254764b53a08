package siblings

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/layout"
)

func isLetter(b byte) bool   { return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' }
func isDigit(b byte) bool    { return b >= '0' && b <= '9' }
func isWordByte(b byte) bool { return isLetter(b) || isDigit(b) }

// pieces splits a text into words and what lies between them. Joined, they are the text again.
func pieces(text string) []string {
	var all []string
	for start, end := 0, 0; start < len(text); start = end {
		for end = start + 1; end < len(text) && isWordByte(text[end]) == isWordByte(text[start]); {
			end++
		}
		all = append(all, text[start:end])
	}
	return all
}

func words(text string) []string {
	return slices.DeleteFunc(pieces(text), func(piece string) bool { return !isWordByte(piece[0]) })
}

// difference returns what is left of two texts without the pieces that both start and end with.
func difference(a, b string) (string, string) {
	x, y := pieces(a), pieces(b)
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return strings.Join(x, ""), strings.Join(y, "")
}

// hole stands where a text had the name of its environment or instance.
const hole = "\x00"

// identity is the part of a file's path that tells it from its counterparts.
type identity struct {
	name string
	// spellings are the pieces of each way to write it.
	spellings [][]string
	stage     string
}

func newIdentity(name string, isEnvironment bool) identity {
	id := identity{name: name, spellings: [][]string{pieces(name)}}
	if isEnvironment && len(id.spellings[0]) == 1 {
		if id.stage = layout.Stage(name); len(name) > 6 {
			id.spellings = append(id.spellings, []string{name[:3]}, []string{name[:4]})
		}
	}
	return id
}

// blank puts a hole wherever a text has the name. It also returns the last spelling that it met, or "".
func (id identity) blank(text string) (blanked, spelling string) {
	var b strings.Builder
	for rest := pieces(text); len(rest) > 0; {
		n := id.match(rest)
		if n == 0 {
			b.WriteString(rest[0])
			rest = rest[1:]
			continue
		}
		b.WriteString(hole)
		spelling, rest = strings.Join(rest[:n], ""), rest[n:]
	}
	return b.String(), spelling
}

// match counts the pieces of the name at the start of some.
func (id identity) match(rest []string) int {
	for _, s := range id.spellings {
		if len(s) <= len(rest) && slices.EqualFunc(s, rest[:len(s)], func(a, b string) bool { return strings.EqualFold(a, b) || a == "-" && b == "_" || a == "_" && b == "-" }) {
			return len(s)
		}
	}
	if id.stage != "" && layout.Stage(rest[0]) == id.stage && !isDigit(rest[0][len(rest[0])-1]) && !isDigit(id.name[len(id.name)-1]) {
		return 1
	}
	return 0
}

func (id identity) isIn(text string) bool {
	_, spelling := id.blank(text)
	return spelling != ""
}

// isVersion reports whether a text holds nothing but what a release changes: numbers, commits and digests.
func isVersion(text string) bool {
	return !slices.ContainsFunc(words(text), func(word string) bool {
		return strings.Trim(strings.TrimPrefix(word, "v"), "0123456789") != "" && (len(word) < 7 || strings.Trim(word, "0123456789abcdef") != "")
	})
}

// isOneSlip reports whether two words differ in one letter that is added, changed, or swapped with the next.
func isOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	// A word that goes on where another ends is its plural, or the next of a series.
	if a == "" || b == "" || len(a) == 1 && len(b) == 1 || !isLetter(a[0]) || !isLetter(b[0]) {
		return false
	}
	return a[1:] == b[1:] || a[1:] == b || a == b[1:] || len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
}
