// Package audit holds the values of a deployment's resources against each other, and against what their cloud takes.
//
// It reads them as they are compared, with ${…} around how each unknown part is computed. Two unknown values are the
// same when that text is.
package audit

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// Sides adds what is wrong with each side of a deployment to that side's audit. Either may have no instances.
// created are the addresses that only the head has.
func Sides(before, after *model.Configuration, created map[string]bool, was, is *model.Audit) {
	held := map[string]bool{}
	for _, c := range side(before, was) {
		held[key(c)] = true
	}
	is.Claims = append(is.Claims, slices.DeleteFunc(side(after, is), func(c model.Claim) bool { return held[key(c)] || !isKnown(c.Name) })...)
	is.Exposed = append(is.Exposed, unguarded(after, created)...)
}

func side(c *model.Configuration, into *model.Audit) []model.Claim {
	claims := Claims(c)
	into.Clashes = append(into.Clashes, clashes(c, claims)...)
	into.Breaches = append(into.Breaches, breaches(c)...)
	into.Denied = append(into.Denied, deniedSecrets(c)...)
	return claims
}

func isKnown(text string) bool { return !strings.Contains(text, "${") && !secret.HasMarker(text) }

// unspelt matches the parts of a symbol that can stand for another value each time.
var unspelt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^ ]\?|\?[^ ]|\? \?|\[\*|\b(each\.|count\.index|uuid\(|timestamp\(|bcrypt\()`)
})

// isComparable reports whether the same text always stands for the same value.
func isComparable(text string) bool {
	return !strings.Contains(text, "${") || !unspelt().MatchString(text)
}

// written returns any value as text, and "" for none.
func written(n model.Node) string {
	switch n.Value.(type) {
	case map[string]any, []any:
		return diff.Encode(n.Value)
	default:
		return n.Text()
	}
}

// condition spells the unknown counts that decide whether an instance exists. It is "" for one that certainly does.
func condition(c *model.Configuration, i *model.ResourceInstance) string {
	var parts []string
	for _, key := range model.KeyOffsets(i.Address) {
		if !strings.HasPrefix(i.Address[key[0]:], "[*") {
			continue
		}
		if r, repeated := c.Repetitions[i.Address[:key[0]]]; repeated {
			parts = append(parts, written(r.Value().Root()))
		} else {
			parts = append(parts, "${?}")
		}
	}
	return strings.Join(parts, " ")
}
