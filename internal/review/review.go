// Package review is the pipeline: reach, load, load what is wanted, relate, judge, sift, report. It knows no format.
package review

import (
	"context"
	"slices"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/fetch"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

// Options are the settings that review and lint share.
type Options struct {
	// Formats are the ways of deploying that are read.
	Formats []format.Format
	// Remotes are the URLs of this repository, which tell an Argo CD or Flux source here from one elsewhere.
	Remotes []string
	// Progress, when set, hears how far each stage is. Calls never overlap.
	Progress func(stage string, done, total int)
	// Everything loads all units instead of those that the change reaches. The report is the same.
	Everything bool
	// ProviderSchemas are outputs of `tofu providers schema -json`, which outrank the built-in schemas.
	ProviderSchemas [][]byte
	// Plans add what Terraform says it will do.
	Plans []format.PlanInput
	// Definitions hold CustomResourceDefinitions that the repository lacks.
	Definitions []*tree.Tree
	Setup       SetupOptions
	Fetch       fetch.Options

	inspection *inspection
	// tip returns the newest commit of the base's branch. By default that is the base.
	tip      func() *tree.Tree
	revision func(name string) *tree.Tree
}

// Change reviews the difference between two trees. An error means that there is no report.
func Change(ctx context.Context, change *tree.Change, options Options) (*report.Report, error) {
	r := newRun(change, options)
	defer r.Close()
	if err := r.adopt(ctx); err != nil {
		return nil, err
	}
	files := slices.Concat(change.Files, options.inspection.files(change.Head))
	if options.Everything {
		files = slices.Concat(change.Base.Find(".", nil), change.Head.Find(".", nil))
	}
	units, err := r.reach(ctx, files)
	if err != nil {
		return nil, err
	}
	return r.review(ctx, units)
}

func (r *run) review(ctx context.Context, units []model.Unit) (*report.Report, error) {
	r.warm(units)
	pairs, err := r.load(ctx, units)
	if err != nil {
		return nil, err
	}
	if !r.Linting {
		compare.FillChanges(pairs)
	}
	if pairs, err = r.loadWanted(ctx, pairs); err != nil {
		return nil, err
	}
	if err := r.relate(ctx, pairs); err != nil {
		return nil, err
	}
	engine := policy.NewEngine(r.setup.Team)
	judged, err := r.judge(ctx, engine, pairs)
	if err != nil {
		return nil, err
	}
	added, fixed := compare.Sift(r.Change, judged)
	return r.report(ctx, engine, pairs, added, fixed)
}
