package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

func countsLine(c report.Counts) string {
	part := func(n int, verb string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, verb)
	}
	return join(", ", part(c.Delete, "destroyed"), part(c.Replace, "replaced"), part(c.Create, "created"), part(c.Update, "updated"),
		part(c.Move, "moved"), part(c.Import, "imported"), part(c.Forget, "forgotten"))
}

func planHeadline(r *report.Report) string {
	var sum report.Counts
	plans := slices.DeleteFunc(slices.Clone(r.Plans), func(p report.Plan) bool { return p.Stale })
	for _, p := range plans {
		sum.Add(p.Counts)
	}
	if line := countsLine(sum); line != "" || len(plans) == 0 {
		return line
	}
	return planSummary(slices.MaxFunc(plans, func(a, b report.Plan) int { return len(planUnits(a)) - len(planUnits(b)) }))
}

func planTitle(p report.Plan) string {
	if p.Name == "." {
		return "Plan: " + planSummary(p)
	}
	return "Plan " + tick(p.Name) + ": " + planSummary(p)
}

// planSummary is a plan's counts, or what it has instead.
func planSummary(p report.Plan) string {
	others := 0
	for _, c := range p.Changes {
		if verbs[c.Action] == "" || c.Action == "invoke" {
			others += len(c.Addresses)
		}
	}
	summary := join(", ", countsLine(p.Counts), counted(others, "other action"))
	switch {
	case p.Stale:
		return join(", ", "made from another commit", summary)
	case p.Errored:
		return join(", ", summary, "planning failed")
	case len(p.Deferred) > 0 || p.Incomplete:
		return join(", ", summary, "plan incomplete")
	case summary == "" && len(planUnits(p)) > 0:
		return "no resource changes"
	default:
		return cmp.Or(summary, "no changes")
	}
}

const maxOpenDestroys = 6

// withDestroys puts the destroys after the findings, unless there are so many that the budget might not reach them.
func (m markdown) withDestroys(findings []section) []section {
	const many = 50
	destroys := m.destroys()
	if len(findings) > 1 && len(findings[1].units) > many {
		return slices.Concat(findings[:1], destroys[:1], findings[1:], destroys[1:])
	}
	return append(findings, destroys...)
}

// destroys lists what the plans take away, ahead of all their other changes, so that the budget spares it longest.
func (m markdown) destroys() []section {
	var units []string
	forecasts := sharedForecasts(m.Forecasts)
	for _, action := range []string{"delete", "replace"} {
		verb := map[string]string{"delete": "Destroy", "replace": "Replace"}[action]
		for _, p := range m.Plans {
			for _, c := range p.Changes {
				if c.Action != action || p.Stale || m.isTold(c, p.Name) {
					continue
				}
				line := "- **" + verb + "** " + Inline(destroyLine(c))
				if len(m.Plans) > 1 {
					line += " · " + Inline(m.names.list([]string{p.Name}))
				}
				units = append(units, line+"\n")
			}
		}
		for _, f := range forecasts {
			for _, c := range f.Changes {
				if c.Action == action && slices.ContainsFunc(f.Places, func(w report.Where) bool { return !m.isTold(c, w.Target) }) {
					units = append(units, "- **"+verb+"** "+Inline(destroyLine(c)+" · "+m.names.places(f.Places))+", from source\n")
				}
			}
		}
	}
	const noun = "destructive change"
	return split(section{close: "\n", units: units, noun: noun}, maxOpenDestroys, func(rest []string) section {
		return fold(fmt.Sprintf("%d more destroyed or replaced", len(rest)), noun, rest)
	})
}

// isTold reports whether an alarm says that a resource of a target is lost, and why.
func (m markdown) isTold(c report.PlanChange, target string) bool {
	// Another environment of the target may have a waiver.
	isWaived := slices.ContainsFunc(m.Waived, func(w report.Waived) bool { return w.Destroys == c.Address })
	return !isWaived && slices.ContainsFunc(m.Findings, func(f report.Finding) bool {
		return f.Destroys == c.Address && f.Severity != report.Note && slices.Equal(f.Targets, []string{target})
	})
}

func destroyLine(c report.PlanChange) string {
	var forcing []string
	for _, f := range c.Fields {
		if f.Forces {
			forcing = append(forcing, f.Path)
		}
	}
	why := reasonOf(c)
	if len(forcing) > 0 {
		why = "forced by " + targetNames{}.list(slices.Compact(forcing))
	}
	name := ""
	if c.Name != "" {
		name = "(" + tick(c.Name) + ")"
	}
	return join(": ", join(" ", tick(c.Address), instanceCount(len(c.Addresses)), name), join(", ", why, strings.Join(remarks(c), ", ")))
}

// plans gives each plan a fold with its diffs. Every line of a unit starts with a marker, so none can end the fence.
func (m markdown) plans() []section {
	var sections []section
	quiet := section{close: "\n", noun: "plan"}
	for _, alike := range sharedPlans(m.Plans) {
		p, title := alike[0], sharedTitle(alike)
		// The list of destroys has told all there is about them.
		p.Changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c report.PlanChange) bool { return c.Action == "delete" && !p.Stale })
		s := diffFold(title, planUnits(p))
		if len(s.units) == 0 && len(m.Plans) > 1 {
			quiet.units = append(quiet.units, "- "+Inline(title)+"\n")
		}

		sections = append(sections, s)
	}
	return append(split(quiet, maxNamed, func(rest []string) section {
		return fold(fmt.Sprintf("%d more plans", len(rest)), "plan", rest)
	}), sections...)
}

// maxUnitsPrinted keeps a huge plan from pushing the rest out of a terminal's history.
const maxUnitsPrinted = 300

func (t *terminal) plans(r *report.Report) {
	for _, f := range sharedForecasts(r.Forecasts) {
		t.plan(forecastTitle(f, t.names), forecastUnits(f))
	}
	for _, alike := range sharedPlans(r.Plans) {
		t.plan(sharedTitle(alike), planUnits(alike[0]))
	}
}

func (t *terminal) plan(title string, units [][]string) {
	t.line("%s", t.paint(bold, oneLine(strings.ReplaceAll(title, "`", ""))))
	for _, lines := range units[:min(len(units), maxUnitsPrinted)] {
		t.diff("  ", lines)
	}
	if more := andMore(len(units) - maxUnitsPrinted); more != "" {
		t.line("  … %s, which --format json lists", more)
	}
	t.gap(1)
}
