package kubernetes

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/kustomize"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// Reach returns the units that hold one of the files or are given it, and then those whose deployers differ between the sides.
func (x *index) Reach(files []string) []model.Unit {
	if slices.ContainsFunc(files, x.isBuilt) {
		x.Workers.Warm()
	}
	reached := x.users(files)
	if len(x.declared().files)+len(x.declared().helmfiles) == 0 {
		return reached
	}
	// An edit to a folder's files can be one to a component.
	names := map[string]bool{}
	var dirs, declaring []string
	for _, file := range files {
		names[file], dirs = true, append(dirs, x.graph.users(file)...)
		if kustomize.IsKustomization(file) {
			dirs = append(dirs, path.Dir(file))
		}
		declaring = append(declaring, x.readersOf(file)...)
		// Only a generator can care that a file comes or goes, or what one says that is no manifest.
		declaring = append(declaring, slices.DeleteFunc(x.declared().deploying(file), func(name string) bool {
			text, _ := x.Tree.Text(name)
			return !bytes.Contains(text, []byte("ApplicationSet")) && !strings.HasPrefix(path.Base(file), ".argocd-source")
		})...)
	}
	dirs = x.graph.above(dirs)
	for _, dir := range dirs {
		names[dir] = true
	}
	declaring = append(declaring, x.declared().naming(slices.Concat(files, dirs))...)
	slices.Sort(declaring)
	declaring = slices.Compact(declaring)

	parents := x.loose(slices.DeleteFunc(slices.Concat(declaring, files), func(name string) bool { return !x.declares(name) }))
	for _, unit := range slices.Concat(x.users(declaring), x.helmfilesReading(files)) {
		parents = append(parents, x.find(unit))
	}
	x.each(len(parents), func(i int) { parents[i].render() })
	roots := slices.Clone(reached)
	for _, parent := range parents {
		reached, roots = append(reached, x.given(parent.render(), names)...), append(roots, parent.Unit)
	}
	return slices.DeleteFunc(append(reached, x.descend(slices.Concat(roots, reached))...), func(u model.Unit) bool { return u.Kind == looseFile })
}

func (x *index) declares(file string) bool {
	_, found := slices.BinarySearch(x.declared().files, file)
	return found
}

// places returns the overlays, charts and folders that hold a file, be they units or only parts of some.
func (x *index) places(file string) (places []model.Unit) {
	if known, ok := x.placed.Load(file); ok {
		places, _ = known.([]model.Unit)
		return places
	}
	defer func() { x.placed.Store(file, places) }()
	for _, dir := range x.graph.above(x.graph.users(file)) {
		places = append(places, model.Unit{Path: dir, Kind: model.Overlay})
	}
	if chart := cmp.Or(x.chartOf(file), x.chartReading(file)); chart != "" {
		for _, dir := range append(x.dependents(chart), chart) {
			places = append(places, model.Unit{Path: dir, Kind: model.Chart})
		}
	}
	// A deployer takes a folder without a kustomization whole, whatever else uses its files.
	if (len(places) == 0 || x.graph.file(path.Dir(file)) == nil && len(x.declared().deploying(file)) > 0) && x.isManifest(file) {
		places = append(places, model.Unit{Path: path.Dir(file), Kind: model.Manifests})
	}
	return places
}

// users returns the units that hold one of the files.
func (x *index) users(files []string) []model.Unit {
	x.Tree.Prefetch(slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !isData(name) }))
	x.each(len(files), func(i int) { x.places(files[i]) })
	held := map[model.Unit][]string{}
	for _, file := range files {
		for _, place := range x.places(file) {
			held[place] = append(held[place], file)
		}
	}
	var units []model.Unit
	for _, place := range model.Sorted(slices.Collect(maps.Keys(held))) {
		for _, d := range x.deploymentsOf(place) {
			if slices.ContainsFunc(held[place], func(file string) bool { return x.reads(d, file) }) {
				units = append(units, d.Unit)
			}
		}
	}
	return model.Sorted(units)
}

// reads reports whether a deployment reads a file of its place.
func (x *index) reads(d *deployment, file string) bool {
	switch inside, within := strings.CutPrefix(file, strings.TrimPrefix(d.Path+"/", "./")); {
	case d.Kind == model.Manifests && d.source == nil:
		return len(x.graph.users(file)) == 0 && (d.only == nil || slices.Contains(d.only, file))
	case d.Kind == model.Manifests:
		return d.source.IsWhole() || d.source.Takes(file)
	case d.Kind != model.Chart:
		return true
	case !within:
		return x.chartOf(file) != "" && !environmentValues.MatchString(path.Base(file)) || helm.Mentions(x.Tree, cmp.Or(x.chartOf(file), d.Path), ".Files")
	case helm.Interprets(inside), d.Variant == inside, d.source != nil && d.source.namesFile(file):
		return true
	default:
		return !environmentValues.MatchString(inside) && helm.Mentions(x.Tree, d.Path, ".Files")
	}
}

// mayRead reports whether a helmfile can lead to a path.
func mayRead(helmfile string, text []byte, name string) bool {
	return tree.Within(path.Dir(helmfile), name) || bytes.Contains(text, []byte("../")) || bytes.Contains(text, []byte("bases:"))
}

func (x *index) helmfilesReading(files []string) []model.Unit {
	var units []model.Unit
	for _, name := range x.declared().helmfiles {
		text, _ := x.Tree.Text(name)
		if slices.ContainsFunc(files, func(file string) bool { return mayRead(name, text, file) }) {
			for _, d := range x.deploymentsOf(model.Unit{Path: name, Kind: model.Helmfile}) {
				units = append(units, d.Unit)
			}
		}
	}
	return units
}

// given returns the units to which the deployers of a rendering give one of some files or components.
// What a remote chart is given is reviewed with its deployer.
func (x *index) given(r *rendering, names map[string]bool) []model.Unit {
	var units []model.Unit
	isChanged := func(name string) bool { return names[name] }
	concernsParent := slices.ContainsFunc(r.files, isChanged) && (r.Kind == model.Helmfile || slices.ContainsFunc(r.sources, func(s *renderedSource) bool { return s.Owner.Generator != nil }))
	for _, s := range r.sources {
		read := slices.Concat(s.Components(), s.OverrideFiles())
		if len(s.ValuesFrom) > 0 {
			read = append(read, s.inputs().files...)
		}
		for _, file := range s.ValueFiles {
			for name := range names {
				if file.Name == name || file.Name != "" && strings.ContainsAny(file.Name, "*{$«") && deploy.Matches(deploy.Pattern(file.Name), name) {
					read = append(read, name)
				}
			}
		}
		if slices.ContainsFunc(read, isChanged) && s.hasUnits() {
			for _, child := range x.children(s) {
				units = append(units, child.Unit)
			}
		} else if slices.ContainsFunc(read, isChanged) {
			concernsParent = true
		}
		if project := x.projectOf(s); project != nil && slices.ContainsFunc(filesOf(project.At, project.Get("spec").At), isChanged) {
			concernsParent = true
		}
	}
	generates := func(r *rendering) (names []string) {
		for i := 0; r != nil && i < len(r.sources); i++ {
			if owner := r.sources[i].Owner; owner.Generator != nil {
				names = append(names, owner.ID+r.sources[i].Dir())
			}
		}
		return names
	}
	if concernsParent || !slices.Equal(generates(r), generates(x.other().renderingOf(r.Unit))) {
		units = append(units, r.Unit)
	}
	return units
}

// projectOf returns the AppProject of an Application, or nil. Any cluster may have changed the default one.
func (x *index) projectOf(s *renderedSource) *model.Object {
	if name := s.Owner.Get("spec", "project").Text(); s.Tool == deploy.Application && name != "" && name != "default" && !model.IsUnknown(name) {
		return x.defined(s.parent, "AppProject", name, "")
	}
	return nil
}

// renderingOf returns what a unit renders, or nil when the side lacks it, or it holds no deployer for certain.
func (x *index) renderingOf(unit model.Unit) *rendering {
	d := x.find(unit)
	if d == nil || unit.Kind == looseFile && len(x.loose([]string{unit.Path})) == 0 {
		return nil
	}
	if (unit.Kind == model.Manifests || unit.Kind == model.Chart) && (d.source == nil || d.source.origin() == nil) {
		text, _ := x.Tree.Text(path.Join(unit.Path, "Chart.yaml"))
		borrows := unit.Kind == model.Manifests && d.source != nil && d.source.IsWhole() || bytes.Contains(text, []byte("file://"))
		if !borrows && !slices.ContainsFunc(x.declared().files, func(file string) bool { return tree.Within(unit.Path, file) }) {
			return nil
		}
	}
	return d.render()
}

// descend compares the deployers that some units render on the two sides, and returns the units of those that differ, to any depth.
func (x *index) descend(units []model.Unit) (reached []model.Unit) {
	sides, seen := [2]*index{x, x.other()}, map[model.Unit]bool{}
	for len(units) > 0 {
		units = slices.DeleteFunc(model.Sorted(units), func(u model.Unit) bool { return seen[u] || layout.Ignored(u.Path+"/") })
		differ, deeper := make([][]model.Unit, len(units)), make([][]model.Unit, len(units))
		x.each(len(units), func(i int) {
			renderings := [2]*rendering{sides[0].renderingOf(units[i]), sides[1].renderingOf(units[i])}
			for side, r := range renderings {
				found, further := sides[side].differing(r, renderings[1-side])
				differ[i], deeper[i] = append(differ[i], found...), append(deeper[i], further...)
			}
		})
		for _, unit := range units {
			seen[unit] = true
		}
		reached, units = append(reached, slices.Concat(differ...)...), slices.Concat(deeper...)
	}
	return reached
}

// differing returns the units that a rendering deploys otherwise than its twin does, and all whose own deployers may differ.
func (x *index) differing(r, twin *rendering) (differ, deeper []model.Unit) {
	// What does not build says nothing of what it deploys.
	if r == nil || twin != nil && r.blind != twin.blind {
		return nil, nil
	}
	twins := map[string][]*renderedSource{}
	for i := 0; twin != nil && i < len(twin.sources); i++ {
		twins[twin.sources[i].Owner.ID] = append(twins[twin.sources[i].Owner.ID], twin.sources[i])
	}
	for _, s := range r.sources {
		i := slices.IndexFunc(twins[s.Owner.ID], func(t *renderedSource) bool {
			return t.Dir() == s.Dir() && reflect.DeepEqual(t.Owner.Body["spec"], s.Owner.Body["spec"]) && reflect.DeepEqual(t.At.Value, s.At.Value)
		})
		if s.Dir() == "" && s.origin() == nil || len(twins[s.Owner.ID]) == 0 && twin != nil && twin.hidden > r.hidden {
			continue
		}
		same, sameVariable := i >= 0, func(string) bool { return true }
		sameVariables := true
		if same {
			mine, theirs := s.inputs(), twins[s.Owner.ID][i].inputs()
			same = sameOrigin(s, twins[s.Owner.ID][i]) && reflect.DeepEqual(helm.Merge(mine.values), helm.Merge(theirs.values)) &&
				reflect.DeepEqual(helm.Merge(s.Release.Values), helm.Merge(twins[s.Owner.ID][i].Release.Values)) &&
				slices.EqualFunc(mine.sets, theirs.sets, func(a, b helm.Set) bool { return a.Value.Text() == b.Value.Text() })
			sameVariable = func(name string) bool { return mine.variables.Agree(theirs.variables, name) }
			sameVariables = mine.variables.Agree(theirs.variables, slices.Collect(maps.Keys(mine.variables.Values))...) && len(mine.variables.Values) == len(theirs.variables.Values)
		}
		// A parent can hand its children a ConfigMap that it does not read itself.
		handsOn := slices.ContainsFunc(s.Edits["patches"], func(n model.Node) bool { return strings.Contains(n.Get("patch").Text(), "substituteFrom") })
		if same && sameVariables && !handsOn || !s.hasUnits() {
			continue
		}
		for _, child := range x.children(s) {
			if s.origin() == nil || !same {
				deeper = append(deeper, child.Unit)
			}
			if !same || !sameVariables && (s.origin() == nil || s.Tool == deploy.Kustomization) && slices.ContainsFunc(child.render().asked, func(name string) bool { return !sameVariable(name) }) {
				differ = append(differ, child.Unit)
			}
		}
	}
	return differ, deeper
}
