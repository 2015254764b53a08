package review

import (
	"context"
	"slices"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/discover"
	"github.com/planreview/planreview/internal/load/kube"
	"github.com/planreview/planreview/internal/load/kustomize"
	"github.com/planreview/planreview/internal/model"
)

// maxSiblings bounds the overlays that are built only to say what other environments run.
const maxSiblings = 8

func loadKubernetes(ctx context.Context, s *side, target *model.Target) (err error) {
	var objects []*model.Object
	if target.Kind == model.Overlay {
		objects, err = kustomize.Build(ctx, s.env, target)
	} else {
		objects = kube.Read(s.env, target, s.index.Manifests(target.Path))
	}
	target.Fragment = s.index.IsFragment(target.Path)
	kube.Collect(target, objects, s.env.Secrets)
	return err
}

// loadInherited loads, from the base, overlays that share files with a new one. Their faults are not the new one's.
func (r *run) loadInherited(ctx context.Context, pairs []*compare.Pair) ([]*compare.Pair, error) {
	var refs []model.TargetRef
	for _, p := range pairs {
		if p.Before == nil && p.After.Kind == model.Overlay {
			users := r.base.unloaded(r.base.index.Reach(slices.DeleteFunc(slices.Clone(p.After.Files), r.change.Changed)))
			refs = append(refs, users[:min(len(users), maxSiblings)]...)
		}
	}
	targets, err := r.readAll(ctx, r.base, discover.Sorted(refs))
	inherited := make([]*compare.Pair, len(targets))
	for i, t := range targets {
		inherited[i] = &compare.Pair{Before: t}
	}
	return inherited, err
}

// loadSiblings loads the other overlays of the workloads whose images change.
func (r *run) loadSiblings(ctx context.Context, pairs []*compare.Pair) ([]*model.Target, error) {
	var files []string
	for _, p := range pairs {
		for _, c := range p.Changes.Containers {
			if lines := c.Workload.At.Locate(); c.Bump != "" && c.Before != nil && c.After != nil && p.Ref().Kind == model.Overlay && len(lines) > 0 {
				files = append(files, lines[0].File)
			}
		}
	}
	refs := r.head.unloaded(r.head.index.Reach(files))
	if len(refs) > maxSiblings {
		return nil, nil
	}
	return r.readAll(ctx, r.head, refs)
}
