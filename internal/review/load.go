package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/worker"
)

// ServeIfWorker must be the first call of any program, or test binary, that reviews. See worker.ServeIfWorker.
func ServeIfWorker(formats []format.Format) {
	renderers := map[string]worker.Renderer{}
	for _, f := range formats {
		maps.Copy(renderers, f.Renderers)
	}
	worker.ServeIfWorker(renderers)
}

// run is one review in progress.
type run struct {
	*format.Run
	options Options
	secrets *secret.Masker
	// setup is the team's settings and policies, and trustsHead says which side they come from.
	setup      *Setup
	trustsHead bool
}

func newRun(change *tree.Change, options Options) *run {
	r := &run{Run: format.NewRun(change, options.Formats), options: options}
	r.secrets, r.Remotes, r.Plans, r.Progress = r.Head.Secrets, options.Remotes, options.Plans, options.Progress
	r.Definitions, r.ProviderSchemas = options.Definitions, options.ProviderSchemas
	if options.revision != nil {
		r.Revision = options.revision
	}
	if options.tip != nil {
		r.Tip = options.tip
	}
	return r
}

// reach returns the units of either side that the files reach, and that the settings include.
func (r *run) reach(ctx context.Context, files []string) ([]model.Unit, error) {
	r.Context = ctx
	r.Fetch(r.options.Fetch)
	r.expect(files)
	sides, reached, include := []*format.Side{r.Base, r.Head}, make([][]model.Unit, 2), r.Settings.Include
	err := r.Each(ctx, "", len(sides), func(i int) error {
		if reached[i] = sides[i].Reached(files); len(include) > 0 {
			throughFiles := sides[i].Reached(slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !include.Cover(name) }))
			reached[i] = slices.DeleteFunc(reached[i], func(u model.Unit) bool { return !include.Cover(u.Path) && !slices.Contains(throughFiles, u) })
		}
		return nil
	})
	return model.Sorted(slices.Concat(reached...)), err
}

// read loads one side of a unit, or returns nil when that side does not have it. A format's panic costs that unit alone.
func read(ctx context.Context, s *format.Side, unit model.Unit) (target *model.Target, err error) {
	if !s.Holds(unit) {
		return nil, nil //nolint:nilnil // A side without the unit is no failure.
	}
	defer func() {
		if cause := recover(); cause != nil {
			target, err = &model.Target{Unit: unit, Files: append(s.Tree.List(unit.Path), unit.Path)}, nil
			target.Skip(model.Bug, model.Everything, "%v", format.InternalError(cause))
		}
	}()
	target = &model.Target{Unit: unit}
	target.Environment = s.Run.Settings.Discovery.Environment(path.Join(unit.Path, unit.Variant))
	if err := s.Index(unit.Kind).Load(ctx, target); err != nil {
		return nil, fmt.Errorf("%s: %w", unit.Path, err)
	}
	return target, nil
}

// load reads both sides of the units that the change reaches, and pairs them.
func (r *run) load(ctx context.Context, units []model.Unit) ([]*model.Pair, error) {
	sides, targets := []*format.Side{r.Head, r.Base}, [2][]*model.Target{make([]*model.Target, len(units)), make([]*model.Target, len(units))}
	err := r.Each(ctx, "Loading", 2*len(units), func(i int) (err error) {
		targets[i%2][i/2], err = read(ctx, sides[i%2], units[i/2])
		return err
	})
	isAbsent := func(t *model.Target) bool { return t == nil }
	return compare.Pairs(r.Change, slices.DeleteFunc(targets[1], isAbsent), slices.DeleteFunc(targets[0], isAbsent)), err
}

// loadWanted adds the units that each format asks for.
func (r *run) loadWanted(ctx context.Context, pairs []*model.Pair) ([]*model.Pair, error) {
	for _, f := range r.options.Formats {
		if f.Wants == nil {
			continue
		}
		wants, err := f.Wants(ctx, r.Run, pairs)
		if err != nil {
			return nil, err
		}
		wants = r.unmet(wants, pairs)
		added := make([]*model.Pair, len(wants))
		if err := r.Each(ctx, "Loading", len(wants), func(i int) (err error) {
			added[i], err = r.meet(ctx, wants[i])
			return err
		}); err != nil {
			return nil, err
		}
		pairs = append(pairs, slices.DeleteFunc(added, func(p *model.Pair) bool { return p.Before == nil && p.After == nil })...)
	}
	return pairs, nil
}

// unmet drops the wants that a pair or an earlier want meets. A sibling that is wanted as a partner becomes one.
func (r *run) unmet(wants []format.Want, pairs []*model.Pair) []format.Want {
	parts := map[model.Unit]*model.Part{}
	for _, p := range pairs {
		if p.Part != model.Inherited {
			parts[p.Unit()] = &p.Part
		}
	}
	return slices.DeleteFunc(wants, func(want format.Want) bool {
		part := parts[want.Unit]
		if part == nil && want.Part != model.Inherited {
			parts[want.Unit] = new(want.Part)
		} else if part != nil && *part == model.Sibling && want.Part == model.Partner && r.Base.Holds(want.Unit) {
			*part = model.Partner
		}
		return part != nil
	})
}

// meet loads a unit for the part that it is to play.
func (r *run) meet(ctx context.Context, want format.Want) (*model.Pair, error) {
	var before, after *model.Target
	var baseErr, headErr error
	if want.Part != model.Inherited {
		after, headErr = read(ctx, r.Head, want.Unit)
	}
	switch {
	case want.Part == model.Reached || want.Part == model.Inherited:
		before, baseErr = read(ctx, r.Base, want.Unit)
	case after != nil && after.Standing != model.Unused && r.Base.Holds(want.Unit):
		before = after // The change does not reach its files, so one load serves both sides.
	default:
		want.Part = model.Sibling
	}
	p := model.NewPair(before, after, want.Part)
	if want.Part == model.Reached {
		compare.FillChanges([]*model.Pair{p})
	}
	return p, cmp.Or(headErr, baseErr)
}

// relate lets each format write on the pairs.
func (r *run) relate(ctx context.Context, pairs []*model.Pair) error {
	for _, f := range r.options.Formats {
		if f.Relate != nil {
			f.Relate(r.Run, pairs)
		}
		if f.Ask != nil && r.Head.Fetcher != nil {
			if err := f.Ask(ctx, r.Run, pairs); err != nil {
				return err
			}
		}
	}
	return nil
}
