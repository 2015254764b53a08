package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

const maxFieldsShown = 30

// objectDiff is one change, shared by all the objects and targets that have it.
type objectDiff struct {
	// title is in the report's notation, and lines start with a diff marker.
	title string
	lines []string
}

// changedObjects leaves out all that the image table already tells. A name that one place has twice gains its namespace.
func changedObjects(r *report.Report) (objects []report.Object) {
	uses := map[string]int{}
	for _, o := range r.Objects {
		uses[placeOf(o)+o.Action+subjectOf(o)]++
	}
	for _, o := range r.Objects {
		if uses[placeOf(o)+o.Action+subjectOf(o)] > 1 {
			o.Name = join("/", o.Namespace, o.Name)
		}
		untold := slices.DeleteFunc(slices.Clone(o.Fields), func(f report.Field) bool { return f.Image })
		if len(untold) > 0 || len(o.Fields) == 0 {
			o.Fields = untold
			objects = append(objects, o)
		}
	}
	return objects
}

func subjectOf(o report.Object) string { return o.Kind + "/" + o.Name }

func placeOf(o report.Object) string { return place(o.Target, o.Variant) }

// objectCounts counts each object once, in however many places it changes.
func objectCounts(objects []report.Object) string {
	var parts []string
	for _, action := range [][2]string{{"delete", "removed"}, {"create", "added"}, {"update", "changed"}} {
		alike := slices.DeleteFunc(slices.Clone(objects), func(o report.Object) bool { return o.Action != action[0] })
		if n := len(distinct(alike, subjectOf)); n > 0 && parts == nil {
			parts = append(parts, plural(n, "object")+" "+action[1])
		} else if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", action[1]))
		}
	}
	return strings.Join(parts, ", ")
}

func objectsHeadline(objects []report.Object, names targetNames) string {
	where := names.list(distinct(objects, placeOf))
	if targets := distinct(objects, func(o report.Object) string { return o.Target }); len(targets) > maxNamed/2 {
		where = plural(len(targets), "target")
	}
	return fmt.Sprintf("Manifests: %s in %s", plural(len(distinct(objects, subjectOf)), "object"), where)
}

// piece is what happens to one object in some places.
type piece struct {
	action, subject string
	places, lines   []string
}

// pieces tells each value of an object once, with all the places in which it changes so.
func pieces(objects []report.Object) (all []piece) {
	for _, same := range groupBy(objects, func(o report.Object) string { return o.Action + subjectOf(o) }) {
		var values []piece
		for _, o := range same {
			for _, lines := range valueDiffs(o.Fields) {
				values = append(values, piece{places: []string{placeOf(o)}, lines: lines})
			}
		}
		var shared []piece
		for _, alike := range groupBy(values, func(p piece) string { return strings.Join(p.lines, "\n") }) {
			shared = append(shared, piece{places: distinct(alike, func(p piece) string { return p.places[0] }), lines: alike[0].lines})
		}
		if shared == nil {
			shared = []piece{{places: distinct(same, placeOf)}}
		}
		slices.SortStableFunc(shared, func(a, b piece) int { return len(b.places) - len(a.places) })
		for _, together := range groupBy(shared, func(p piece) string { return strings.Join(p.places, "\n") }) {
			whole := piece{action: same[0].Action, subject: subjectOf(same[0]), places: together[0].places}
			for _, p := range together {
				whole.lines = append(whole.lines, p.lines...)
			}
			all = append(all, whole)
		}
	}
	return all
}

// objectDiffs lists removals first, then updates, then additions.
func objectDiffs(objects []report.Object, names targetNames) []objectDiff {
	groups := groupBy(pieces(objects), func(p piece) string {
		if p.action == "update" {
			return fmt.Sprint(p.lines)
		}
		return fmt.Sprint(p.action, p.places)
	})
	order := func(group []piece) int { return slices.Index([]string{"delete", "update", "create"}, group[0].action) }
	slices.SortStableFunc(groups, func(a, b []piece) int { return order(a) - order(b) })

	diffs := make([]objectDiff, len(groups))
	for i, group := range groups {
		subjects, where := distinct(group, piece.name), " in "+names.list(group[0].places)
		switch group[0].action {
		case "create":
			diffs[i] = objectDiff{"Added" + where, marked("+ ", subjects)}
		case "delete":
			diffs[i] = objectDiff{"Removed" + where, marked("- ", subjects)}
		default:
			diffs[i] = objectDiff{updateTitle(group, names), slices.Clone(group[0].lines)}
		}
		if more := len(diffs[i].lines) - maxFieldsShown; more > 1 {
			diffs[i].lines = append(diffs[i].lines[:maxFieldsShown], fmt.Sprintf("# … and %d more lines", more))
		}
	}
	return diffs
}

func (p piece) name() string { return p.subject }

// updateTitle names some objects that change alike, each with its own places, or counts them.
func updateTitle(alike []piece, names targetNames) string {
	groups := groupBy(alike, func(p piece) string { return strings.Join(p.places, "\n") })
	var clauses []string
	for _, group := range groups[:min(len(groups), maxNamed/2)] {
		clauses = append(clauses, targetNames{}.list(distinct(group, piece.name))+" in "+names.list(group[0].places))
	}
	if rest := slices.Concat(groups[len(clauses):]...); len(rest) > 0 {
		clauses = append(clauses, "and "+plural(len(rest), "more object"))
	}
	return strings.Join(clauses, "; ")
}

func marked(marker string, values []string) []string {
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = marker + oneLine(value)
	}
	return lines
}

// checksum matches the annotations by which a chart restarts pods when their configuration changes.
var checksum = regexp.MustCompile(`^spec\.template\.metadata\.annotations\.(.*(?i:checksum|hash).*) [0-9a-f]{32,} [0-9a-f]{32,}$`)

// valueDiffs returns the lines of each value that changes.
func valueDiffs(fields []report.Field) (diffs [][]string) {
	for _, same := range groupBy(fields, func(f report.Field) string { return f.Path }) {
		first := same[0]
		path := strings.TrimPrefix(first.Path, "spec.template.spec.")
		var lines []string
		switch match := checksum.FindStringSubmatch(first.Path + " " + first.From + " " + first.To); {
		case match != nil:
			lines = []string{"# its pods restart, because " + match[1] + " changes"}
		case len(first.Lines) > 0:
			lines = textLines(path, first.Lines)
		default:
			lines = fieldLines(path, same)
		}
		diffs = append(diffs, marked("", lines))
	}
	return diffs
}

func textLines(path string, diff []string) []string {
	lines := make([]string, len(diff))
	for i, line := range diff {
		if lines[i] = strings.Replace(line[:1], " ", "#", 1) + " " + line[1:]; line[0] == '@' {
			lines[i] = "@@ " + path + ", " + line[1:] + " @@"
		}
	}
	return lines
}

func fieldLines(path string, fields []report.Field) (lines []string) {
	for _, f := range fields {
		if f.From != "" {
			lines = append(lines, "- "+path+": "+f.From)
		}
		if f.To != "" {
			lines = append(lines, "+ "+path+": "+f.To)
		}
		if f.From == "" && f.To == "" {
			lines = append(lines, "# "+path)
		}
	}
	return lines
}
