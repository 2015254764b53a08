package secret

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Marking returns a function that replaces every secret hidden so far with its marker.
// Unlike Scrub, it leaves texts comparable.
func (m *Masker) Marking() func(string) string {
	m.mu.Lock()
	values := slices.SortedFunc(maps.Keys(m.seen), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	m.mu.Unlock()
	pairs := make([]string, 0, 2*len(values))
	for _, value := range values {
		pairs = append(pairs, value, m.Marker(value))
	}
	return strings.NewReplacer(pairs...).Replace
}
