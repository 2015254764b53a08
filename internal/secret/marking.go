package secret

import (
	"maps"
	"slices"
	"strings"
)

// Marking returns a function that replaces every secret hidden so far with its marker.
// Unlike Scrub, it leaves texts comparable.
func (m *Masker) Marking() func(string) string {
	secrets := m.hidden()
	return func(text string) string { return secrets.replace(text, m.Marker) }
}

// hidden returns a replacer of every secret hidden so far.
func (m *Masker) hidden() *replacer {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.scrubber == nil {
		m.scrubber = &replacer{sorted: slices.Sorted(maps.Keys(m.seen)), starts: make([]bool, 1+16*len(m.seen))}
		for _, value := range m.scrubber.sorted {
			m.scrubber.starts[m.scrubber.slot(value)] = true
		}
	}
	return m.scrubber
}

// replacer finds secrets in a text. A plan can have so many that the trie of a strings.Replacer outweighs the plan.
type replacer struct {
	sorted []string
	// starts is a hash set of the secrets' first bytes, which spares most places the search.
	starts []bool
}

func (r *replacer) slot(text string) int {
	hash := uint32(0)
	for i := range minScrubbed {
		hash = hash*131 + uint32(text[i])
	}
	return int(hash>>1) % len(r.starts)
}

// longest returns the longest secret that a text starts with, so that a secret inside another leaves nothing behind.
func (r *replacer) longest(text string) string {
	for len(text) >= minScrubbed && r.starts[r.slot(text)] {
		i, found := slices.BinarySearch(r.sorted, text)
		if found {
			return text
		} else if i == 0 {
			break
		}
		// Any secret that starts the text also starts the one that sorts just before it.
		before, shared := r.sorted[i-1], 0
		for shared < min(len(before), len(text)) && before[shared] == text[shared] {
			shared++
		}
		text = text[:shared]
	}
	return ""
}

func (r *replacer) replace(text string, with func(secret string) string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(text) && len(r.sorted) > 0; i++ {
		if found := r.longest(text[i:]); found != "" {
			b.WriteString(text[done:i] + with(found))
			done = i + len(found)
			i = done - 1
		}
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}
