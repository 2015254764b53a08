package kubernetes

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/helmfile"
	"github.com/planreview/planreview/internal/format/kubernetes/kustomize"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// A place is a unit without a variant: a folder, and the tool that builds it. This file finds the deployments of a place.
// It works upwards, since the deployers of a place are among the objects of other places, which have deployers in turn.

// maxDepth bounds the deployers above a unit, since variables can give a cycle of them ever new names.
const maxDepth = 16

// maxDeployments bounds the units of one side, since deployers that each deploy several more multiply at every level.
const maxDeployments = 20_000

// looseFile is the kind of a place that is one file of deployers, which lies beside a kustomization and is applied by hand.
const looseFile model.TargetKind = "file"

// deployment is a unit, with all that it is given.
type deployment struct {
	model.Unit
	// source is nil for a unit that nothing here is known to deploy.
	source *renderedSource
	// only are the files of a folder that is deployed but for these. It is nil for any other.
	only   []string
	render func() *rendering
}

func placeOf(u model.Unit) model.Unit { return model.Unit{Path: u.Path, Kind: u.Kind} }

func (x *index) newDeployment(unit model.Unit, s *renderedSource, only []string) *deployment {
	d := &deployment{Unit: unit, source: s, only: only}
	d.render = sync.OnceValue(func() *rendering { return x.render(d) })
	return d
}

// register returns the one deployment of a unit, which a source gives. Without a source it is the place as it stands.
func (x *index) register(unit model.Unit, s *renderedSource) *deployment {
	known, isOld := x.known.LoadOrStore(unit, x.newDeployment(unit, s, nil))
	if !isOld && s != nil && x.deployments.Add(1) == maxDeployments {
		x.fail(fmt.Errorf("deployers multiply to more than %d targets, among them %s. Check what deploys it", maxDeployments, unit.Path))
	}
	d, _ := known.(*deployment)
	return d
}

// find returns the deployment of a unit, or nil.
func (x *index) find(unit model.Unit) *deployment {
	// What was reached from its parent needs no search for the other deployers of its place.
	if known, ok := x.known.Load(unit); ok && unit.Cluster != "" {
		d, _ := known.(*deployment)
		return d
	}
	for _, d := range x.deploymentsOf(placeOf(unit)) {
		if d.Unit == unit {
			return d
		}
	}
	return x.findFetched(unit)
}

// bare returns the ways in which a place is built when nothing deploys it.
func (x *index) bare(place model.Unit) []*deployment {
	var variants []string
	switch place.Kind {
	case model.Overlay:
		if x.graph.isRoot(place.Path) {
			variants = []string{""}
		}
	case model.Chart:
		variants = x.valueVariants(place.Path)
	case model.Helmfile:
		if slices.Contains(x.declared().helmfiles, place.Path) {
			variants = helmfile.Environments(x.Env, place.Path)
		}
	case model.Manifests:
		if len(x.manifests(place.Path)) > 0 {
			variants = []string{""}
		}
	default:
		variants = []string{""}
	}
	all := make([]*deployment, len(variants))
	for i, variant := range variants {
		all[i] = x.register(model.Unit{Path: place.Path, Kind: place.Kind, Variant: variant}, nil)
	}
	return all
}

// holders returns the places that may render a deployer of a place.
func (x *index) holders(place model.Unit) []model.Unit {
	if place.Kind == model.Helmfile {
		return nil
	}
	var places []model.Unit
	for _, file := range x.declared().deploying(place.Path) {
		places = append(places, x.places(file)...)
	}
	for _, file := range x.declared().helmfiles {
		if text, _ := x.Tree.Text(file); place.Kind == model.Chart && mayRead(file, text, place.Path) {
			places = append(places, model.Unit{Path: file, Kind: model.Helmfile})
		}
	}
	return model.Sorted(places)
}

// deploymentsOf returns the units that build a place. One may be that of a folder above, which is built as a whole.
func (x *index) deploymentsOf(place model.Unit) []*deployment {
	if solved, ok := x.solved.Load(place); ok {
		all, _ := solved.([]*deployment)
		return all
	}
	pending := map[model.Unit][]model.Unit{}
	for queue := []model.Unit{place}; len(queue) > 0; queue = queue[1:] {
		if _, solved := x.solved.Load(queue[0]); !solved && pending[queue[0]] == nil {
			pending[queue[0]] = append([]model.Unit{}, x.holders(queue[0])...)
			queue = append(queue, pending[queue[0]]...)
		}
	}
	for len(pending) > 0 {
		ready := x.ready(pending)
		results := make([][]*deployment, len(ready))
		x.each(len(ready), func(i int) { results[i] = x.solve(ready[i], pending) })
		for i, p := range ready {
			x.solved.LoadOrStore(p, results[i])
			delete(pending, p)
		}
	}
	return x.deploymentsOf(place)
}

// ready returns the pending places that wait for no other. Where all do, builds tell a true cycle from a seeming one.
func (x *index) ready(pending map[model.Unit][]model.Unit) []model.Unit {
	places := model.Sorted(slices.Collect(maps.Keys(pending)))
	free := func(among []model.Unit, waits func(p, holder model.Unit) bool) []model.Unit {
		return slices.DeleteFunc(slices.Clone(among), func(p model.Unit) bool {
			return slices.ContainsFunc(pending[p], func(holder model.Unit) bool { return holder != p && pending[holder] != nil && waits(p, holder) })
		})
	}
	if ready := free(places, func(_, _ model.Unit) bool { return true }); len(ready) > 0 {
		return ready
	}
	above := map[model.Unit]map[model.Unit]bool{}
	for _, p := range places {
		above[p] = map[model.Unit]bool{}
		for queue := pending[p]; len(queue) > 0; queue = queue[1:] {
			if holder := queue[0]; pending[holder] != nil && !above[p][holder] {
				above[p][holder], queue = true, append(slices.Clip(queue), pending[holder]...)
			}
		}
	}
	// Only a cycle that waits for nothing outside itself is broken, so that the order of questions does not matter.
	cycle := slices.DeleteFunc(places, func(p model.Unit) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(above[p])), func(holder model.Unit) bool { return !above[holder][p] })
	})
	if ready := free(cycle, func(p, holder model.Unit) bool { return len(x.deployedBy(x.bare(holder), p)) > 0 }); len(ready) > 0 {
		return ready
	}
	return cycle[:1]
}

// solve finds the deployments of a place from those of its holders that are solved.
func (x *index) solve(place model.Unit, pending map[model.Unit][]model.Unit) []*deployment {
	var parents []*deployment
	for _, holder := range pending[place] {
		if pending[holder] == nil {
			parents = append(parents, x.deploymentsOf(holder)...)
		}
	}
	all := x.deployedBy(parents, place)
	// Flux, and many an app of apps, deploys itself.
	if len(all) == 0 && slices.Contains(pending[place], place) {
		all = x.deployedBy(x.bare(place), place)
	}
	if len(all) == 0 && place.Kind != model.Helmfile {
		all = x.deployedBy(x.loose(x.declared().deploying(place.Path)), place)
	}
	if len(all) == 0 {
		return x.bare(place)
	}
	return append(all, x.leftOver(place, all)...)
}

// loose returns a deployment for each of some files that lies beside a kustomization which does not list it.
func (x *index) loose(files []string) []*deployment {
	var all []*deployment
	for _, file := range files {
		if x.graph.file(path.Dir(file)) != nil && len(x.graph.naming(file)) == 0 && !kustomize.IsKustomization(file) {
			all = append(all, x.register(model.Unit{Path: file, Kind: looseFile}, nil))
		}
	}
	return all
}

// deployedBy returns the deployments of a place that some parents give.
func (x *index) deployedBy(parents []*deployment, place model.Unit) []*deployment {
	x.each(len(parents), func(i int) { parents[i].render() })
	var all []*deployment
	seen := map[*deployment]bool{}
	for _, parent := range parents {
		for _, s := range parent.render().sources {
			if !tree.Within(s.Dir(), place.Path) || !s.isApplied() || x.failure.Load() != nil {
				continue
			}
			if part, unit := x.partAt(s, place.Path); part == place && x.exists(s, unit) {
				if d := x.register(s.unit(unit), s); !seen[d] {
					all, seen[d] = append(all, d), true
				}
			}
		}
	}
	return all
}

// leftOver returns what a place holds beyond what its deployers take, so that this is still reviewed.
func (x *index) leftOver(place model.Unit, deployed []*deployment) []*deployment {
	switch place.Kind {
	case model.Chart:
		return slices.DeleteFunc(x.bare(place), func(d *deployment) bool {
			return d.Variant == "" || slices.ContainsFunc(deployed, func(other *deployment) bool { return other.source.namesFile(path.Join(d.Path, d.Variant)) })
		})
	case model.Manifests:
		if rest := slices.DeleteFunc(x.manifests(place.Path), func(file string) bool {
			return slices.ContainsFunc(deployed, func(d *deployment) bool { return d.source.Takes(file) })
		}); len(rest) > 0 {
			return []*deployment{x.newDeployment(place, nil, rest)}
		}
	}
	return nil
}

// partAt returns the place through which a source deploys the files of a folder, if it does, and the place of the unit that
// builds them. Plain manifests make one unit for each folder, unless the deployer's edits tie them together.
func (x *index) partAt(s *renderedSource, dir string) (part, unit model.Unit) {
	top := model.Unit{Path: s.Dir(), Kind: x.kindOf(s)}
	if top.Kind != model.Manifests || s.Tool == deploy.Application && !s.Directory.Get("recurse").True() {
		return top, top
	}
	part = model.Unit{Path: dir, Kind: model.Manifests}
	for _, above := range append([]string{dir}, layout.Above(dir)...) {
		if tree.Within(top.Path, above) && x.graph.file(above) != nil {
			part = model.Unit{Path: above, Kind: model.Overlay}
		}
	}
	if s.Tool == deploy.Kustomization && s.IsWhole() {
		return part, top
	}
	return part, part
}

// kindOf says which tool builds a source's folder.
func (x *index) kindOf(s *renderedSource) model.TargetKind {
	isChart, isOverlay := x.Tree.IsFile(path.Join(s.Dir(), "Chart.yaml")), x.graph.file(s.Dir()) != nil
	switch {
	case s.Tool == deploy.HelmRelease, s.Tool == deploy.Helmfile, s.Tool == deploy.Application && isChart && (!isOverlay || s.At.Get("helm").Exists()):
		return model.Chart
	case isOverlay:
		return model.Overlay
	default:
		return model.Manifests
	}
}

// exists reports whether a source finds anything to build at the place of a unit.
func (x *index) exists(s *renderedSource, place model.Unit) bool {
	switch place.Kind {
	case model.Chart:
		_, found := helm.Ref{Folders: []string{place.Path}}.Find(x.Env)
		return found
	case model.Overlay:
		return !x.graph.file(place.Path).IsComponent()
	default:
		return s.IsWhole() && s.Tool == deploy.Kustomization || len(x.taken(s, place.Path)) > 0
	}
}

// taken returns the manifests of one folder that a source deploys.
func (x *index) taken(s *renderedSource, dir string) []string {
	files := slices.DeleteFunc(x.Tree.List(dir), func(name string) bool { return !isData(name) || !s.Takes(name) })
	x.Tree.Prefetch(files)
	return slices.DeleteFunc(files, func(name string) bool { return !x.isManifest(name) })
}

// parts returns the places through which a source deploys.
func (x *index) parts(s *renderedSource) []model.Unit {
	dirs := map[string]bool{s.Dir(): true}
	if x.kindOf(s) == model.Manifests {
		for _, file := range x.Tree.Find(s.Dir(), func(name string) bool { return isData(name) && !layout.Ignored(name) }) {
			dirs[path.Dir(file)] = true
		}
	}
	var parts []model.Unit
	for dir := range dirs {
		part, _ := x.partAt(s, dir)
		parts = append(parts, part)
	}
	return model.Sorted(parts)
}

// children returns the deployments that a source gives.
func (x *index) children(s *renderedSource) []*deployment {
	if x.failure.Load() != nil {
		return nil
	} else if s.origin() != nil {
		return []*deployment{x.fetchedChild(s)}
	}
	var all []*deployment
	for _, part := range x.parts(s) {
		if _, unit := x.partAt(s, part.Path); x.exists(s, unit) && !s.parent.descendsFrom(unit) {
			if d := x.register(s.unit(unit), s); !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
	}
	return all
}

// each runs jobs side by side. A failure is kept for the next Load to return, since no other question can.
func (x *index) each(n int, job func(i int)) {
	if n == 1 {
		job(0)
		return
	}
	x.fail(x.Run.Each(x.Run.Context, "", n, func(i int) error {
		job(i)
		return nil
	}))
}

func (x *index) fail(err error) {
	if err != nil {
		x.failure.CompareAndSwap(nil, &err)
	}
}
