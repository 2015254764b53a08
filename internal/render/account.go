package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

// accountHeadline says how much of the change was not seen, or that all of it does nothing.
func accountHeadline(r *report.Report) string {
	switch n := r.CountFiles(report.NotReviewed); {
	case n > 0:
		return fmt.Sprintf("%d of %s not reviewed", n, plural(len(r.Files), "file"))
	case len(r.Gaps()) > 0 && r.Count(report.Error)+r.Count(report.Warning) > 0:
		return "not all reviewed"
	case len(r.Gaps())+len(r.Plans)+r.Count(report.Error)+r.Count(report.Warning)+r.CountFiles(report.Changes) == 0 && r.CountFiles(report.NoEffect) > 0:
		return "nothing that is deployed changes"
	default:
		return ""
	}
}

// skipLines gives each reason once, with the targets that it holds for and what would close the gap.
// Reasons that differ only in the first thing that they name share a line.
func skipLines(skips []report.Skip, names targetNames) []string {
	where := func(same []report.Skip) string {
		return names.list(distinct(same, func(s report.Skip) string { return s.Target }))
	}
	named := func(same []report.Skip) (name, around string) {
		before, rest, _ := strings.Cut(same[0].Reason, "`")
		name, after, _ := strings.Cut(rest, "`")
		return tick(name), before + "`" + after
	}
	var lines, remedies []string
	for _, alike := range groupBy(groupBy(skips, func(s report.Skip) string { return s.Reason }), func(same []report.Skip) string {
		_, around := named(same)
		return where(same) + around
	}) {
		first := alike[0][0]
		line := "in " + where(alike[0]) + ", " + strings.TrimSuffix(first.Reason, ".") + "."
		if others := distinct(alike[1:], func(same []report.Skip) string { name, _ := named(same); return name }); len(others) > 0 {
			line += " The same goes for " + few(others) + "."
		}
		if !slices.Contains(remedies, first.Remedy) {
			line, remedies = join(" ", line, first.Remedy), append(remedies, first.Remedy)
		}
		lines = append(lines, line)
	}
	return lines
}

// oldGaps returns what is not reviewed but has no part in the change, under a title that sums it up.
func oldGaps(r *report.Report, names targetNames) (title string, lines []string) {
	old := slices.DeleteFunc(slices.Clone(r.Skipped), func(s report.Skip) bool { return !s.Old })
	lines = skipLines(old, names)
	return plural(len(distinct(old, func(s report.Skip) string { return s.Reason })), "older gap") + " that this change does not touch", lines
}
