package secret

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Two letters make secrets that start, end and hold each other.
func TestMarkingAgreesWithTheStandardReplacer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) (text string) {
		for range length {
			text += string("#!"[random.IntN(2)])
		}
		return text
	}
	for range 300 {
		m := NewMasker()
		var secrets, pairs []string
		for range 1 + random.IntN(40) {
			secrets = append(secrets, word(minScrubbed+random.IntN(5)))
		}
		slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
		for _, value := range secrets {
			pairs = append(pairs, value, m.Hide(value))
		}
		if text := word(random.IntN(80)); m.Marking()(text) != strings.NewReplacer(pairs...).Replace(text) {
			t.Fatalf("%q in %s gives %s", secrets, text, m.Marking()(text))
		}
	}
}
