package render

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planreview/planreview/internal/report"
)

// style is a terminal's SGR code.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	blue   style = "34"
	cyan   style = "36"
)

type terminal struct {
	out strings.Builder
	Options
	names targetNames
}

// Text returns the report for a terminal.
func Text(r *report.Report, options Options) string {
	t := &terminal{Options: options, names: nameTargets(r)}
	alarms, notes := bySeverity(r.Findings)
	// A terminal is read from the bottom, so what matters most comes last.
	t.manifests(changedObjects(r))
	t.plans(r)
	t.images(imageRows(r, t.names))
	t.asides(r.Fixed, notes)
	t.team(r)
	for _, f := range alarms {
		t.finding(f)
	}
	skips := skipLines(r.Gaps(), t.names)
	for _, line := range skips {
		t.line("%s %s", t.paint(yellow, "Not reviewed:"), t.inline(line))
	}
	title, old := oldGaps(r, t.names)
	if len(old) > 0 {
		t.line("%s", t.paint(faint, title+". See --format json."))
	}
	t.gap(len(skips) + len(old))

	mark := t.paint(green, "✓")
	if len(alarms) > 0 {
		mark = t.paint(colourOf(alarms[0].Severity), "✗")
	} else if len(skips) > 0 {
		mark = t.paint(yellow, "?")
	}
	t.line("%s %s %s", mark, t.paint(bold, Headline(r)), t.paint(faint, "("+plural(r.Rules, "rule")+" on "+plural(len(r.Targets), "target")+")"))
	return t.out.String()
}

func (t *terminal) line(format string, args ...any) {
	t.out.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

// gap ends a block, if it had any lines.
func (t *terminal) gap(lines int) {
	if lines > 0 {
		t.out.WriteByte('\n')
	}
}

func (t *terminal) paint(s style, text string) string {
	if !t.Colour || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (t *terminal) inline(text string) string {
	return spans(text, func(plain string) string { return plain }, func(value string) string {
		if t.Colour {
			return t.paint(cyan, value)
		}
		return "`" + value + "`"
	})
}

func colourOf(severity report.Severity) style {
	switch severity {
	case report.Error:
		return red
	case report.Warning:
		return yellow
	default:
		return blue
	}
}

func (t *terminal) place(p report.Place) string {
	return oneLine(fmt.Sprintf("%s:%d", path.Join(t.PathPrefix, p.File), p.Line))
}

func (t *terminal) header(f report.Finding, label string, colour style) {
	t.line("%s %s %s %s", t.paint(bold, t.place(f.Place)+":"), t.paint(colour, label+":"), t.inline(f.Title), t.paint(faint, "["+f.Rule+"]"))
}

func (t *terminal) finding(f report.Finding) {
	t.header(f, string(f.Severity), colourOf(f.Severity))
	for line := range strings.Lines(f.Detail) {
		t.line("    %s", t.inline(line))
	}
	for _, related := range f.Related[:min(len(f.Related), maxNamed)] {
		t.line("    %s %s", t.paint(faint, t.place(related.Place)+":"), t.inline(related.Message))
	}
	if len(f.Targets) > 1 || !slices.Equal(placesOf(f), f.Targets) || len(f.Targets) == 1 && t.names[f.Targets[0]] != "" {
		t.line("    %s %s", t.paint(faint, "in"), t.inline(t.names.list(placesOf(f))))
	}
	if f.Fix != "" {
		t.line("    %s %s", t.paint(green, "fix:"), t.inline(f.Fix))
	}
	for line := range strings.Lines(f.Snippet) {
		t.line("        %s", oneLine(line))
	}
	t.gap(1)
}

func (t *terminal) asides(allFixed, notes []report.Finding) {
	fixed, _ := bySeverity(allFixed)
	for _, f := range fixed {
		f.Title = fixedTitle(f)
		t.header(f, "fixed", green)
	}
	t.gap(len(fixed))
	for _, f := range notes[:min(len(notes), maxNotes)] {
		t.finding(f)
	}
	if more := len(notes) - maxNotes; more > 0 {
		t.line("%s\n", t.paint(faint, fmt.Sprintf("… and %s, which --format json lists", plural(more, "more note"))))
	}
}

func (t *terminal) manifests(objects []report.Object) {
	if len(objects) == 0 {
		return
	}
	t.line("%s", t.paint(bold, oneLine(strings.ReplaceAll(objectsHeadline(objects, t.names), "`", ""))))
	diffs := objectDiffs(objects, t.names)
	for _, diff := range diffs[:min(len(diffs), maxFieldsShown)] {
		t.line("  %s", t.inline(diff.title))
		t.diff("    ", diff.lines)
	}
	if more := andMore(len(diffs) - maxFieldsShown); more != "" {
		t.line("  … %s, which --format json lists", more)
	}
	t.gap(1)
}

// diff writes lines that start with a diff marker.
func (t *terminal) diff(indent string, lines []string) {
	for _, line := range lines {
		colour, ok := map[byte]style{'+': green, '-': red, '!': yellow, '~': yellow}[line[0]]
		if !ok {
			colour = faint
		}
		t.line("%s%s", indent, t.paint(colour, line))
	}
}

func (t *terminal) images(rows []imageRow) {
	if len(rows) == 0 {
		return
	}
	t.line("%s", t.paint(bold, "Images"))
	bare := func(text string) string { return oneLine(strings.ReplaceAll(text, "`", "")) }
	var widths [3]int
	for _, row := range rows {
		for i, text := range []string{row.image, row.change, row.kind} {
			widths[i] = min(max(widths[i], utf8.RuneCountInString(bare(text))), 48)
		}
	}
	for _, row := range rows {
		kind := fmt.Sprintf("%-*s", widths[2], row.kind)
		if isLeap(row.kind) {
			kind = t.paint(yellow, kind)
		}
		t.line("  %s  %-*s  %s  %s", t.paint(cyan, fmt.Sprintf("%-*s", widths[0], bare(row.image))), widths[1], bare(row.change), kind, bare(row.where))
	}
	t.gap(1)
}
