package review

import (
	"context"

	"github.com/planreview/planreview/internal/load/ansible"
	"github.com/planreview/planreview/internal/load/jinja"
	"github.com/planreview/planreview/internal/load/nomad"
	"github.com/planreview/planreview/internal/model"
)

func loadNomad(ctx context.Context, s *side, target *model.Target) error {
	if !ansible.IsJinja(s.env.Tree, target.Path) {
		nomad.Load(s.env, target)
		nomad.Contend(s.env, target, func() []string { return s.index.JobsBeside(target.Path) })
		return nil
	}
	target.Broken = true
	if ansible.Check(s.env, target); len(target.Faults)+len(target.Skips) > 0 {
		return nil
	}
	template, _ := ansible.ContextOf(s.env, target.Path)
	variants, err := jinja.Render(ctx, s.env, target, template)
	if len(variants) > 0 {
		nomad.LoadRendered(s.env, target, variants)
	}
	return err
}

//nolint:unparam // It has the signature of a loader.
func loadAnsible(_ context.Context, s *side, target *model.Target) error {
	ansible.Check(s.env, target)
	return nil
}
