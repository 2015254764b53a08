package review

import (
	"context"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/link"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
)

// judge links both sides of every pair and runs the rules on them.
func (r *run) judge(ctx context.Context, engine *policy.Engine, pairs []*compare.Pair) error {
	before := link.NewWorld(r.base.targets(), nil)
	after := link.NewWorld(r.head.targets(), before)
	familiar := map[string]bool{}
	for _, p := range pairs {
		after.Follow(p.Before, p.After)
		for i, c := range p.Changes.Objects {
			p.Changes.Objects[i].Familiar = r.isFamiliar(c, familiar)
			p.Changes.Objects[i].Elsewhere = c.Action == model.Delete && (after.StillDefined(c.Before) || p.After != nil && p.Before != nil && len(p.After.Unseen) > len(p.Before.Unseen))
		}
	}
	return r.each(ctx, "Checking", 2*len(pairs), func(i int) (err error) {
		switch p := pairs[i/2]; {
		case i%2 == 0 && p.Before != nil:
			p.Old, err = engine.Evaluate(ctx, input(p.Before, before.Links(p.Before), model.Changes{}))
		case i%2 == 1 && p.After != nil:
			p.New, err = r.evaluateHead(ctx, engine, input(p.After, after.Links(p.After), p.Changes))
		case i%2 == 1 && len(p.Changes.Objects) > 0:
			// A target that is gone is an empty one, whose changes still need judging.
			p.New, err = r.evaluateHead(ctx, engine, input(&model.Target{TargetRef: p.Ref()}, model.Links{}, p.Changes))
		}
		return err
	})
}

func input(t *model.Target, links model.Links, changes model.Changes) *model.Input {
	return &model.Input{Version: model.InputVersion, Target: t.TargetRef, Facts: t.Facts, Links: links, Changes: changes}
}
