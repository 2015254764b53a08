package render

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

// These keep what needs a decision on one screen. The rest goes into folds.
const (
	maxOpenFindings  = 8
	maxOpenPerRule   = 2
	maxOpenSkips     = 3
	maxOpenImages    = 12
	maxOpenDiffLines = 20
)

type markdown struct {
	*report.Report
	Options
	names targetNames
}

// Markdown returns the comment.
func Markdown(r *report.Report, options Options) string {
	m := markdown{r, options, nameTargets(r)}
	heading := "### " + m.icon() + " " + Headline(r) + "\n\n"
	footer := m.footer()
	alarms, notes := bySeverity(r.Findings)
	overview, diffs := m.overview(), slices.Concat(m.plans(), m.forecasts(), m.manifests())
	if len(alarms)+len(overview) == 0 {
		diffs = unfolded(diffs)
	}
	sections := slices.Concat(m.skipped(), m.setup(), m.withDestroys(m.alarms(alarms)), overview, m.images(), diffs, m.waived(), m.asides(notes), m.oldGaps())
	body, leftOut := fit(sections, cmp.Or(options.Budget, CommentBudget)-len(heading)-len(footer)-noticeRoom-len(m.FullReportURL))
	if leftOut != "" {
		where := "Run `planreview review` to see everything."
		if m.FullReportURL != "" {
			where = "See the [full report](" + m.FullReportURL + ")."
		}
		heading += "> **Left out to fit:** " + leftOut + ". " + where + "\n\n"
	}
	return strings.TrimRight(heading+body+footer, "\n") + "\n"
}

func (m markdown) icon() string {
	switch {
	case m.Count(report.Error) > 0:
		return icon(report.Error)
	case m.Count(report.Warning) > 0:
		return icon(report.Warning)
	case len(m.Gaps()) > 0:
		return "◻️"
	default:
		return "✅"
	}
}

func (m markdown) footer() string {
	var parts []string
	if m.Head != "" {
		parts = append(parts, code(m.Head[:min(len(m.Head), 7)]))
	}
	if len(m.Unplanned) > 0 {
		parts = append(parts, "no plan for "+Inline(m.names.list(m.Unplanned)))
	}
	if m.FullReportURL != "" {
		parts = append(parts, "[full report]("+m.FullReportURL+")")
	}
	if len(parts) == 0 {
		return ""
	}
	return "<sub>" + strings.Join(parts, " · ") + "</sub>\n"
}

// split shows the first units in the open and folds the others.
func split(s section, most int, folded func(units []string) section) []section {
	if len(s.units) <= most+1 {
		return []section{s}
	}
	rest := s.units[most:]
	s.units = s.units[:most]
	return []section{s, folded(rest)}
}

// unfolded opens the folds of diffs that are short in all.
func unfolded(diffs []section) []section {
	lines := 0
	for _, s := range diffs {
		lines += strings.Count(strings.Join(s.units, ""), "\n")
	}
	for i := 0; i < len(diffs) && lines <= maxOpenDiffLines; i++ {
		diffs[i].open = strings.Replace(diffs[i].open, "<details>", "<details open>", 1)
	}
	return diffs
}

func (m markdown) skipped() []section {
	var units []string
	for _, line := range skipLines(m.Gaps(), m.names) {
		units = append(units, "> **Not reviewed:** "+Inline(line)+"\n\n")
	}
	return split(section{units: units, noun: "skipped part"}, maxOpenSkips, func(rest []string) section {
		return fold(fmt.Sprintf("%d more not reviewed", len(rest)), "skipped part", rest)
	})
}

func (m markdown) oldGaps() []section {
	title, lines := oldGaps(m.Report, m.names)
	for i, line := range lines {
		lines[i] = "- " + Inline("I"+line[1:]) + "\n"
	}
	return []section{fold(title, "older gap", lines)}
}

func (m markdown) alarms(alarms []report.Finding) []section {
	groups := groupAlike(alarms)
	var open, folded, rules []string
	seen := map[string]int{}
	for _, alike := range groups {
		// A rule that fires fifty times must not push the others off the screen.
		rule := alike[0].Rule
		if seen[rule]++; len(groups) <= maxOpenFindings || len(open) < maxOpenFindings && seen[rule] <= maxOpenPerRule {
			open = append(open, m.finding(alike))
		} else {
			folded, rules = append(folded, m.finding(alike)), append(rules, rule)
		}
	}
	title := plural(len(folded), "more finding") + ": " + targetNames{}.list(distinct(rules, func(rule string) string { return rule }))
	return []section{{units: open, noun: "finding"}, fold(title, "finding", folded)}
}

// groupAlike gathers the findings that differ only in their place.
func groupAlike(findings []report.Finding) [][]report.Finding {
	return groupBy(findings, func(f report.Finding) string { return f.Rule + string(f.Severity) + f.Message })
}

func (m markdown) finding(alike []report.Finding) string {
	f := alike[0]
	head := join(" · ", icon(f.Severity)+" **"+strings.TrimSpace(Inline(f.Title))+"**", m.place(f.Place), m.where(alike), code(f.Rule))
	lines := []string{head}
	for line := range strings.SplitSeq(join(" ", f.Detail, f.Fix), "\n") {
		lines = append(lines, Inline(line))
	}
	if len(alike) > 1 {
		var places []string
		for _, other := range alike[1:min(len(alike), 1+2*maxNamed)] {
			places = append(places, m.place(other.Place))
		}
		lines = append(lines, join(" ", "The same in "+strings.Join(places, ", "), andMore(len(alike)-1-len(places)))+".")
	}
	text := strings.Join(lines, "\n") + "\n\n"
	if f.Snippet != "" {
		text += Fence("hcl", f.Snippet) + "\n"
	}
	return text
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("and %d more", n)
}

// where names the targets, unless the file's own path already says it.
func (m markdown) where(alike []report.Finding) string {
	var targets, places []string
	for _, f := range alike {
		targets, places = append(targets, f.Targets...), append(places, placesOf(f)...)
	}
	targets, places = distinct(targets, func(target string) string { return target }), distinct(places, func(p string) string { return p })
	if len(targets) == 1 && places[0] == targets[0] && len(places) == 1 && (targets[0] == "." || strings.HasPrefix(alike[0].File+"/", targets[0]+"/")) {
		return ""
	}
	return Inline(m.names.list(places))
}

// placesOf names a finding's variants where it is clear whose they are.
func placesOf(f report.Finding) []string {
	if len(f.Targets) != 1 || len(f.Variants) == 0 {
		return f.Targets
	}
	places := make([]string, len(f.Variants))
	for i, variant := range f.Variants {
		places[i] = place(f.Targets[0], variant)
	}
	if len(variantNames(f.Targets[0], "", places)) == 0 {
		return f.Targets
	}
	return places
}

func (m markdown) place(p report.Place) string {
	label, commit := code(fmt.Sprintf("%s:%d", p.File, p.Line)), m.Head
	if p.AtBase {
		commit = m.Base
	}
	if m.RepositoryURL == "" || commit == "" || p.NoSource {
		return label
	}
	steps := strings.Split(p.File, "/")
	for i, step := range steps {
		steps[i] = url.PathEscape(step)
	}
	return fmt.Sprintf("[%s](%s/blob/%s/%s#L%d)", label, m.RepositoryURL, commit, strings.Join(steps, "/"), p.Line)
}

func (m markdown) images() []section {
	title := "Image"
	var units []string
	for _, row := range imageRows(m.Report, m.names) {
		kind := cell(row.kind)
		if isLeap(row.kind) {
			kind = "🔺 **" + kind + "**"
		}
		units = append(units, fmt.Sprintf("| %s | %s | %s | %s |\n", cell(row.image), cell(row.change), kind, cell(row.where)))
	}
	if len(m.Images) == 0 {
		title = "Version of"
	}
	return table("| "+title+" | Change | Kind | Where |\n|---|---|---|---|\n", units, "image", maxOpenImages)
}

// table shows its first rows in the open, and folds the others under the same header.
func table(header string, rows []string, noun string, most int) []section {
	return split(section{open: header, close: "\n", units: rows, noun: noun}, most, func(rest []string) section {
		s := fold(plural(len(rest), "more "+noun), noun, rest)
		s.open += header
		return s
	})
}

func (m markdown) manifests() []section {
	objects := changedObjects(m.Report)
	var units []string
	for _, diff := range objectDiffs(objects, m.names) {
		units = append(units, Inline(diff.title)+"\n"+Fence("diff", strings.Join(diff.lines, "\n")))
	}
	return []section{fold(objectsHeadline(objects, m.names), "manifest diff", units)}
}

func (m markdown) asides(notes []report.Finding) []section {
	fixed, _ := bySeverity(m.Fixed)
	var units []string
	for _, f := range fixed {
		units = append(units, "- ✔️ Fixed: "+Inline(fixedTitle(f))+" · "+m.place(f.Place)+"\n")
	}
	groups := groupAlike(notes)
	for _, alike := range groups[:min(len(groups), maxNotes)] {
		f := alike[0]
		units = append(units, join(" ", "- "+icon(f.Severity), Inline(join(" ", f.Message, f.Fix)), "·", m.place(f.Place), andMore(len(alike)-1))+"\n")
	}
	if more := len(groups) - maxNotes; more > 0 {
		units = append(units, "- … "+andMore(more)+"\n")
	}
	title := counted(len(notes), "note")
	if len(fixed) > 0 {
		title = join(", ", fmt.Sprintf("%d fixed", len(fixed)), title)
	}
	return []section{fold(title, "note", units)}
}
