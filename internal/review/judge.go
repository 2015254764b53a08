package review

import (
	"context"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
)

// judge runs the rules on both sides of every pair that is not there only to link against.
func (r *run) judge(ctx context.Context, engine *policy.Engine, pairs []*model.Pair) ([]compare.Judged, error) {
	var judged []compare.Judged
	for _, p := range pairs {
		if p.Part != model.Idle && p.Part != model.Sibling {
			judged = append(judged, compare.Judged{Pair: p})
		}
	}
	return judged, r.Each(ctx, "Checking", 2*len(judged), func(i int) (err error) {
		switch p := &judged[i/2]; {
		case i%2 == 0 && p.Before != nil:
			p.Old, err = engine.Evaluate(ctx, input(p.Before.Unit, p.Was, model.Changes{}))
		case i%2 == 1 && (p.After != nil || len(p.Changes.Objects)+len(p.Changes.Terraform.States) > 0):
			// A unit that is gone is an empty one, whose changes still need judging.
			p.New, err = r.evaluateHead(ctx, engine, input(p.Unit(), p.Is, p.Changes))
		}
		return err
	})
}

func input(unit model.Unit, view model.View, changes model.Changes) *model.Input {
	in := &model.Input{Version: model.InputVersion, Target: unit, Facts: view.Facts, Changes: changes}
	if view.Links != nil {
		in.Links = view.Links()
	}
	return in
}

// warm starts to compile the rules that the units will call for, while they are built.
func (r *run) warm(units []model.Unit) {
	var kinds []model.TargetKind
	for _, unit := range units {
		kinds = append(kinds, unit.Kind)
	}
	if len(r.Plans) > 0 {
		kinds = append(kinds, model.PlanFile)
	}
	if len(kinds) > 0 {
		go policy.Warm(kinds)
	}
}

// expect starts to prepare for the units that some files seem to belong to.
func (r *run) expect(files []string) {
	var units []model.Unit
	for _, f := range r.options.Formats {
		for i := 0; f.Expect != nil && i < len(files); i++ {
			if kind := f.Expect(r.Run, files[i]); kind != "" {
				units = append(units, model.Unit{Kind: kind})
			}
		}
	}
	r.warm(units)
}
