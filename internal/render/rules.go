package render

import (
	"fmt"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

const proseWidth = 100

// RuleList returns one line for each rule, and for each folder of policies that cannot run.
func RuleList(rules []report.Rule, skipped []report.Skip) string {
	t, width := &terminal{}, 0
	for _, rule := range rules {
		width = max(width, len(rule.ID))
	}
	for _, rule := range rules {
		source := ""
		if rule.Source != "" {
			source = "(" + rule.Source + ")"
		}
		t.line("%-*s  %-7s  %s", width, rule.ID, rule.Severity, oneLine(join(" ", rule.Title, source)))
	}
	for _, skip := range skipped {
		t.line("In %s, %s.", tick(skip.Target), oneLine(skip.Reason))
	}
	return t.out.String()
}

// RuleExplanation describes a rule for a terminal. Its examples are unified diffs, and "" when it has none.
func RuleExplanation(rule report.Rule, bad, good string, options Options) string {
	t := &terminal{Options: options}
	t.line("%s %s %s", t.paint(bold, rule.ID), t.paint(colourOf(rule.Severity), "("+string(rule.Severity)+")"), t.inline(rule.Title))
	part := func(heading string, lines []string, write func(lines []string)) {
		if len(lines) > 0 {
			t.line("\n%s", t.paint(bold, heading))
			write(lines)
		}
	}
	prose := func(lines []string) {
		for _, line := range lines {
			t.line("  %s", line)
		}
	}
	diff := func(lines []string) { t.diff("  ", lines) }
	part("Why", wrap(rule.Why), prose)
	part("Fix", wrap(rule.Fix), prose)
	part("Bad", strings.FieldsFunc(bad, func(r rune) bool { return r == '\n' }), diff)
	part("Good", strings.FieldsFunc(good, func(r rune) bool { return r == '\n' }), diff)
	part("Written in", wrap(rule.Source), prose)
	part("To accept one finding", []string{fmt.Sprintf("# planreview:ignore %s REASON", rule.ID)}, prose)
	return t.out.String()
}

func wrap(text string) []string {
	var lines []string
	for word := range strings.FieldsSeq(oneLine(text)) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < proseWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
