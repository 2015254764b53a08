package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/secret"
)

const (
	// maxVariants is the number of ways in which one block's instances may change the same attributes and still be told apart.
	// New resources differ as a matter of course, and are told apart only up to maxNewVariants.
	maxVariants    = 10
	maxNewVariants = 2
	maxOthers      = 4
	afterApply     = "(known after apply)"
)

// actionOrder puts what cannot be undone first. An unknown action comes before them all.
var actionOrder = []model.Action{model.Delete, model.Replace, model.Forget, model.Update, model.Create, model.Imported, model.Moved, model.NoOp, model.Invoke, model.Read}

// planWriter scrubs a text.
type planWriter func(string) string

// Plans returns the summary of each plan.
func Plans(pairs []*model.Pair, scrub func(string) string) []report.Plan {
	plans := []report.Plan{}
	for _, pair := range pairs {
		if p := pair.Is.Plan; p != nil {
			w := planWriter(scrub)
			plans = append(plans, report.Plan{
				Name: pair.Unit().Path, Counts: count(p.Changes), Errored: p.Errored, Incomplete: p.Incomplete, Stale: len(p.Mismatches) > 0,
				Changes: w.changes(p.Changes), Deferred: w.changes(p.Deferred), Drift: w.changes(p.Drift), Outputs: w.fields(p.Outputs),
			})
		}
	}
	return plans
}

func count(changes []*model.PlanChange) report.Counts {
	var counts report.Counts
	tallies := map[model.Action]*int{
		model.Create: &counts.Create, model.Update: &counts.Update, model.Replace: &counts.Replace, model.Delete: &counts.Delete, model.Forget: &counts.Forget,
	}
	for _, c := range changes {
		// Old versions list a data source that is gone as deleted, and do not count it either.
		if tally := tallies[c.Action]; tally != nil && !strings.HasPrefix(strings.TrimPrefix(c.Block, c.Module+"."), "data.") {
			*tally += len(c.Instances)
		}
		if c.Moved {
			counts.Move += len(c.Instances)
		}
		if c.Imported {
			counts.Import += len(c.Instances)
		}
	}
	return counts
}

func (w planWriter) changes(changes []*model.PlanChange) []report.PlanChange {
	var order []string
	variants := map[string][]*model.PlanChange{}
	for _, c := range changes {
		var key strings.Builder
		fmt.Fprint(&key, c.Block, c.Steps, c.Reason, c.Deposed, c.Moved, c.Imported)
		for _, f := range c.Fields {
			key.WriteString("\x00" + f.Path)
		}
		if variants[key.String()] == nil {
			order = append(order, key.String())
		}
		variants[key.String()] = append(variants[key.String()], c)
	}
	rows := []report.PlanChange{}
	for _, key := range order {
		if group := variants[key]; len(group) > maxVariants || len(group) > maxNewVariants && group[0].Action == model.Create {
			rows = append(rows, w.change(group...))
		} else {
			for _, c := range group {
				rows = append(rows, w.change(c))
			}
		}
	}
	rank := func(c report.PlanChange) int { return slices.Index(actionOrder, model.Action(c.Action)) }
	slices.SortStableFunc(rows, func(a, b report.PlanChange) int {
		if rank(a) <= 1 || rank(b) <= 1 {
			return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Module, b.Module))
		}
		return cmp.Or(cmp.Compare(a.Module, b.Module), rank(a)-rank(b))
	})
	return rows
}

// change makes one row of changes that differ only in their values.
func (w planWriter) change(variants ...*model.PlanChange) report.PlanChange {
	c := variants[0]
	row := report.PlanChange{
		Module: c.Module, Action: string(c.Action), Steps: c.Steps, Reason: c.Reason, Deposed: c.Deposed, Imported: c.Imported,
		Fields: w.fields(c.Fields),
	}
	for _, name := range c.Computed {
		row.Computed = append(row.Computed, w(name))
	}
	var previous []string
	for _, variant := range variants {
		for _, instance := range variant.Instances {
			row.Addresses, previous = append(row.Addresses, w(instance.Address)), append(previous, w(instance.PreviousAddress))
		}
	}
	row.Address = model.Summarise(row.Addresses)
	if c.Moved {
		row.MovedFrom = model.Summarise(previous)
	}
	if len(row.Addresses) == 1 {
		row.Name, row.ImportID = w.value(c.Instances[0].Name), w.value(c.Instances[0].ImportID)
	}
	for i := 0; i < min(len(c.Fields), maxFields) && len(variants) > 1; i++ {
		ways := map[string]bool{}
		for _, variant := range variants {
			f := variant.Fields[i]
			ways[secret.WithoutMarkers(f.From+"\x00"+f.To+strings.Join(f.Lines, "\n"))] = true
			if shown := &row.Fields[i]; len(shown.Others) < maxOthers && f.To != c.Fields[i].To && len(f.To) <= maxValueRunes/2 {
				if other := w.text(f.To); other != shown.To && !slices.Contains(shown.Others, other) {
					shown.Others = append(shown.Others, other)
				}
			}
		}
		if len(ways) > 1 {
			row.Fields[i].Variants = len(ways)
		}
	}
	return row
}

func (w planWriter) fields(fields []model.PlanField) []report.PlanField {
	rows := []report.PlanField{}
	for _, f := range fields[:min(len(fields), maxFields)] {
		row := report.PlanField{Path: w.value(f.Path), Note: w(f.Note), Forces: f.Forces, MayForce: f.MayForce}
		row.From, row.To = aroundDifference(w.text(f.From), w.text(f.To))
		if row.From == row.To {
			row.To = strings.ReplaceAll(row.To, secret.Shown, "(new secret)")
		}
		if len(f.Lines) > 0 {
			row.Lines = shownLines(f.Lines, w.text)
		}
		rows = append(rows, row)
	}
	if more := len(fields) - maxFields; more > 0 {
		rows = append(rows, report.PlanField{Path: "…", Note: fmt.Sprintf("%d more values change", more)})
	}
	return rows
}

func (w planWriter) text(text string) string {
	return strings.ReplaceAll(w(text), model.UnknownText, afterApply)
}

func (w planWriter) value(text string) string { return shorten(w.text(text)) }
