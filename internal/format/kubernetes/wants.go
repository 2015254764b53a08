package kubernetes

import (
	"context"
	"path"
	"slices"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/link"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// maxSiblings bounds the overlays that are built only to say what other environments run, or already get wrong.
const maxSiblings = 8

func wants(ctx context.Context, r *format.Run, pairs []*model.Pair) ([]format.Want, error) {
	reached := slices.DeleteFunc(slices.Clone(pairs), func(p *model.Pair) bool { return p.Part != model.Reached })
	mentions := make([][]link.Mention, len(reached))
	err := r.Each(ctx, "", len(reached), func(i int) error {
		mentions[i] = append(link.Partners(reached[i].Before, reached[i].After), lostFolders(r.Head.Tree, reached[i])...)
		return nil
	})
	siblings := format.Unloaded(r.Head.Covered(indexOf(r.Head).users(bumpedFiles(reached))), pairs)
	if len(siblings) > maxSiblings {
		siblings = nil
	}
	return slices.Concat(
		format.Wanted(model.Partner, beside(reached, mentions, indexOf(r.Head).mentioning(slices.Concat(mentions...)))),
		format.Wanted(model.Inherited, inherited(r, reached)),
		format.Wanted(model.Sibling, siblings),
		format.Wanted(model.Sibling, rivals(r, reached)),
	), err
}

// lostFolders finds the Argo CD and Flux sources that may still name a target which has moved or gone.
func lostFolders(head *tree.Tree, p *model.Pair) []link.Mention {
	var mentions []link.Mention
	if p.Before != nil {
		for dir := p.Before.Path; dir != "." && !head.IsDir(dir); dir = path.Dir(dir) {
			mentions = append(mentions, link.Mention{Word: path.Base(dir), Beside: []string{"path:", "chart:"}},
				link.Mention{Word: path.Base(dir), Beside: []string{":"}, Within: "kind: ApplicationSet"})
		}
	}
	return mentions
}

// inherited returns the units of the base that share files with a new overlay, or with a new deployment.
func inherited(r *format.Run, pairs []*model.Pair) []model.Unit {
	var units []model.Unit
	for _, p := range pairs {
		if p.Before == nil && (p.After.Kind == model.Overlay || p.After.GitOps.Deployer != nil) {
			users := format.Unloaded(r.Base.Covered(indexOf(r.Base).users(slices.DeleteFunc(slices.Clone(p.After.Files), r.Change.Changed))), pairs)
			units = append(units, users[:min(len(users), maxSiblings)]...)
		}
	}
	return model.Sorted(units)
}

// bumpedFiles returns the files of the workloads whose images change in an overlay.
func bumpedFiles(pairs []*model.Pair) []string {
	var files []string
	for _, p := range pairs {
		for _, c := range p.Changes.Containers {
			if lines := c.Workload.At.Locate(); c.Bump != "" && c.Before != nil && c.After != nil && p.Unit().Kind == model.Overlay && len(lines) > 0 {
				files = append(files, lines[0].File)
			}
		}
	}
	return files
}

// beside keeps the units that may share a cluster with a pair that has mentions.
func beside(reached []*model.Pair, mentions [][]link.Mention, units []model.Unit) []model.Unit {
	return slices.DeleteFunc(units, func(u model.Unit) bool {
		for i, p := range reached {
			// A chart's file of values that no deployer names goes to no cluster that has one.
			isSpare := u.Kind == model.Chart && u.Cluster == "" && u.Variant != "" && p.Unit().Cluster != ""
			if len(mentions[i]) > 0 && !isSpare && !layout.AreApart(u.Cluster, p.Unit().Cluster) {
				return false
			}
		}
		return true
	})
}
