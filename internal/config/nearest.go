package config

import (
	"path"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// DidYouMean returns a parenthesis that suggests the nearest candidate, or "" when none is near.
func DidYouMean(name string, candidates []string) string {
	name = strings.ToLower(name)
	best, bestScore := "", 0.49
	for _, candidate := range candidates {
		// People leave out a rule's family, or guess the wrong one.
		score := max(levenshtein.Match(name, candidate, nil), 0.95*levenshtein.Match(path.Base(name), path.Base(candidate), nil))
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	if best == "" {
		return ""
	}
	return " (did you mean `" + best + "`?)"
}

// UnknownRule returns a clause that says so when an ID or pattern stands for none of the rules, and otherwise "".
func UnknownRule(pattern string, rules []string) string {
	if slices.ContainsFunc(rules, func(rule string) bool { return MatchesRule(pattern, rule) }) {
		return ""
	}
	families := make([]string, len(rules))
	for i, rule := range rules {
		families[i] = path.Dir(rule)
	}
	if family := strings.TrimSuffix(pattern, "/*"); family != pattern || slices.Contains(families, family) {
		return "`" + pattern + "` matches no rule" + strings.Replace(DidYouMean(family, families), "`?", "/*`?", 1)
	}
	return "`" + pattern + "` is not a rule" + DidYouMean(pattern, rules)
}
