package review

import (
	"context"
	"slices"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/unread"
)

// report writes down what was concluded.
func (r *run) report(ctx context.Context, engine *policy.Engine, pairs []*model.Pair, added, fixed []compare.Sighting) (*report.Report, error) {
	out, scrub := report.New(), r.secrets.Scrub
	r.conclude(ctx, out, pairs, added, fixed)
	r.describeRules(out, engine)
	out.Images, out.Charts, out.Versions = compare.Images(pairs, scrub), compare.Charts(pairs, scrub), compare.Versions(pairs, scrub)
	each := func(n int, job func(i int) error) error { return r.Each(ctx, "", n, job) }
	if err := each(2, func(i int) (err error) {
		if i == 0 {
			out.Objects, err = compare.Objects(pairs, r.secrets, each)
		} else {
			out.ImageBumpOnly = !r.Linting && compare.ImageBumpOnly(r.Change, pairs)
		}
		return err
	}); err != nil {
		return nil, err
	}
	out.Plans = compare.Plans(pairs, scrub)
	out.Resources, out.Forecasts = compare.Forecasts(pairs, out.ImageBumpOnly, scrub)
	r.listTargets(out, pairs)

	ledger := compare.Ledger{
		Change: r.Change, Pairs: pairs, Open: out.Findings, Scrub: r.message, Parse: r.Head.Parse,
		Unread: func(file string) (model.Gap, bool) { return unread.Explain(r.Run, file) },
	}
	if r.Linting {
		out.Skipped = append(out.Skipped, ledger.Gaps()...)
	} else {
		account := ledger.Draw()
		out.Files, out.Skipped, out.Unseen = account.Files, append(out.Skipped, account.Skipped...), account.Unseen
	}
	for _, skip := range out.Skipped {
		if skip.Code == string(model.BadPlan) {
			out.BadInput = append(out.BadInput, skip.Reason)
		}
	}
	return out, nil
}

// listTargets names the units that the change affects, as against those that were loaded in case that it did.
func (r *run) listTargets(out *report.Report, pairs []*model.Pair) {
	for _, p := range pairs {
		isPlan := p.Unit().Kind == model.PlanFile
		affected := p.Before == nil || p.After == nil || compare.Shows(p) || slices.ContainsFunc(slices.Concat(p.Before.Files, p.After.Files, p.Files), r.Change.Changed)
		if p.Part != model.Reached || isPlan && p.Is.Plan == nil || !isPlan && !affected {
			continue
		}
		out.Targets = append(out.Targets, p.Unit().Path)
		if module := p.Is.Terraform; !isPlan && !r.Linting && module != nil && module.Role == model.RootModule && len(p.Plans) == 0 {
			out.Unplanned = append(out.Unplanned, p.Unit().Path)
		}
	}
	slices.Sort(out.Targets)
	out.Targets = slices.Compact(out.Targets)
}

// describeRules counts the rules that are on, and describes those that found something.
func (r *run) describeRules(out *report.Report, engine *policy.Engine) {
	for _, id := range r.setup.RuleIDs {
		if _, on := r.setup.Settings.Severity(id, report.Error); on {
			out.Rules++
		}
		if slices.ContainsFunc(out.Findings, func(f report.Finding) bool { return f.Rule == id }) {
			rule, _ := engine.Rule(id)
			out.Catalog = append(out.Catalog, rule)
		}
	}
}

// message makes a sentence fit to show.
func (r *run) message(text string) string { return r.secrets.Message(tree.WithLabels(text)) }
