package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

const maxOverviewRows = 6

// outcome is what the change means for one place.
type outcome struct {
	objects   []report.Object
	resources string
	alarms    map[report.Severity]int
	unseen    bool
}

func (o *outcome) what() string {
	objects := objectCounts(o.objects)
	if subjects := distinct(o.objects, subjectOf); len(subjects) > 0 && len(subjects) < maxNamed && !slices.ContainsFunc(o.objects, func(other report.Object) bool { return other.Action != "update" }) {
		objects = targetNames{}.list(subjects)
	}
	return join(", ", objects, o.resources)
}

func (o *outcome) risk() string {
	var parts []string
	for _, severity := range []report.Severity{report.Error, report.Warning} {
		if n := o.alarms[severity]; n > 0 {
			parts = append(parts, fmt.Sprint(icon(severity), " ", n))
		}
	}
	if o.unseen {
		parts = append(parts, "◻️ not all reviewed")
	}
	return strings.Join(parts, " ")
}

// outcomes has each place in which more changes than a version.
func outcomes(r *report.Report) map[string]*outcome {
	all, byTarget := map[string]*outcome{}, map[string][]string{}
	at := func(target, variant string) *outcome {
		where := place(target, variant)
		if all[where] == nil {
			all[where], byTarget[target] = &outcome{alarms: map[report.Severity]int{}}, append(byTarget[target], variant)
		}
		return all[where]
	}
	for _, o := range changedObjects(r) {
		at(o.Target, o.Variant).objects = append(at(o.Target, o.Variant).objects, o)
	}
	for _, f := range r.Forecasts {
		for _, w := range f.Places {
			at(w.Target, w.Variant).resources = cmp.Or(countsLine(f.Counts), "no resource changes")
		}
	}
	for _, p := range r.Plans {
		at(p.Name, "").resources = planSummary(p)
	}
	alarms, _ := bySeverity(r.Findings)
	for _, f := range alarms {
		for _, target := range f.Targets {
			for _, variant := range byTarget[target] {
				if len(f.Variants) == 0 || variant == "" || slices.Contains(f.Variants, variant) {
					at(target, variant).alarms[f.Severity]++
				}
			}
		}
	}
	for _, w := range r.Unseen {
		for _, variant := range byTarget[w.Target] {
			if w.Variant == "" || w.Variant == variant {
				at(w.Target, variant).unseen = true
			}
		}
	}
	return all
}

// overview is a table of the places, where the change does not mean the same for all of them.
func (m markdown) overview() []section {
	all := outcomes(m.Report)
	rows := groupBy(slices.Sorted(maps.Keys(all)), func(where string) string { return all[where].what() + "\x00" + all[where].risk() })
	if len(rows) < 2 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b []string) int {
		x, y := all[a[0]].alarms, all[b[0]].alarms
		return cmp.Or(y[report.Error]-x[report.Error], y[report.Warning]-x[report.Warning])
	})
	columns := 2
	if slices.ContainsFunc(rows, func(row []string) bool { return all[row[0]].risk() != "" }) {
		columns++
	}
	line := func(cells ...string) string { return "| " + strings.Join(cells[:columns], " | ") + " |\n" }
	header := line("Where", "What changes", "Findings") + "|" + strings.Repeat("---|", columns) + "\n"
	var units []string
	for _, row := range rows {
		units = append(units, line(cell(m.names.list(row)), cell(all[row[0]].what()), all[row[0]].risk()))
	}
	return table(header, units, "place", maxOverviewRows)
}
