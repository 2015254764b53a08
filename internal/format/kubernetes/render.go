package kubernetes

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/helmfile"
	"github.com/planreview/planreview/internal/format/kubernetes/kustomize"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// rendering is what one deployment means to others. Its objects are never masked, and so never shown.
type rendering struct {
	*deployment
	sources []*renderedSource
	// givers are the objects that deployers read.
	givers []*model.Object
	files  []string
	// asked names the variables that it uses.
	asked []string
	// blind is set when it does not build, and hidden counts the parts that it builds without.
	blind  bool
	hidden int
}

// renderedSource is a source among the objects of a deployment.
type renderedSource struct {
	deploy.Source
	parent *rendering
	// isApplied reports whether it deploys a folder of this repository, which then has a unit for it.
	isApplied func() bool
	inputs    func() *inputs
	// origin returns where it is fetched from, or nil. One that is fetched has a unit too.
	origin func() *elsewhere
}

// render builds a deployment for the deployers among its objects. Load builds it again, from the same output of the worker.
func (x *index) render(d *deployment) *rendering {
	if x.failure.Load() != nil {
		return &rendering{deployment: d, blind: true}
	}
	t := &model.Target{Unit: d.Unit}
	b, err := x.build(x.Run.Context, t, d)
	x.fail(err)
	r := &rendering{deployment: d, files: t.Files, asked: b.asked, blind: t.Hides(model.Everything), hidden: t.Hidden(model.AnyObject)}
	// What the files say is better than nothing.
	for i := 0; r.blind && i < len(t.Files); i++ {
		if _, declares := slices.BinarySearch(x.declared().files, t.Files[i]); declares {
			b.objects = append(b.objects, x.objectsIn(t.Files[i])...)
		}
	}
	x.adopt(r, b)
	return r
}

// adopt finds the sources and givers among what was built.
func (x *index) adopt(r *rendering, b built) {
	sources := b.releases
	for _, o := range b.objects {
		if o.ID = o.Kind + "/" + o.Namespace + "/" + o.Name; givers[o.Kind] != "" || strings.HasSuffix(o.Kind, "Repository") {
			r.givers = append(r.givers, o)
		}
		if declared := deploy.Sources(o); len(declared) > 0 && !x.isShelved(r.deployment, o) {
			sources = append(sources, declared...)
		}
	}
	for _, declared := range sources {
		s := &renderedSource{Source: declared, parent: r}
		x.complete(s)
		s.inputs = sync.OnceValue(func() *inputs { return x.inputsOf(s) })
		s.isApplied = sync.OnceValue(func() bool {
			return s.Dir() != "" && r.depth() < maxDepth && x.Tree.IsDir(s.Dir()) && (s.Tool == deploy.Helmfile || x.isHere(s.Repository, s.Dir())) && !x.isGuess(s)
		})
		s.origin = sync.OnceValue(func() *elsewhere { return x.locate(s) })
		r.sources = append(r.sources, s)
	}
}

// isShelved reports whether a deployer is switched off: only on the other side does its kustomization list its file or folder.
func (x *index) isShelved(d *deployment, o *model.Object) bool {
	if d.source != nil {
		return false
	}
	names := []string{d.Path}
	if d.Kind != model.Overlay {
		names = filesOf(o.At)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return !x.isDeclaredOverlay(name) && len(x.graph.naming(name)) == 0 &&
			slices.ContainsFunc(x.other().graph.naming(name), func(dir string) bool { return x.graph.file(dir) != nil })
	})
}

// complete adds what a source takes from files in its folder, and from a HelmChart beside it.
func (x *index) complete(s *renderedSource) {
	for _, file := range s.OverrideFiles() {
		if docs, _ := x.YAML(file); len(docs) > 0 {
			s.Override(docs[0].In(file).Values())
		}
	}
	if s.From.Get("kind").Text() == "HelmChart" {
		if chart := s.parent.giver("HelmChart", s.From.Get("name").Text(), ""); chart != nil {
			s.UseChart(chart.Get("spec"))
		}
	}
	if s.OptionalComponents {
		s.Edits["components"] = slices.DeleteFunc(s.Edits["components"], func(n model.Node) bool { return !x.Tree.IsDir(path.Join(s.Dir(), n.Text())) })
	}
}

// isGuess reports whether a source comes from a chart's defaults, which its files of values show are not meant to stand alone.
func (x *index) isGuess(s *renderedSource) bool {
	p := s.parent
	return p.Kind == model.Chart && p.source == nil && p.Variant == "" && len(x.valueVariants(p.Path)) > 1 &&
		slices.ContainsFunc(s.ValueFiles, func(file deploy.ValueFile) bool { return !x.Tree.IsFile(file.Name) })
}

// cluster names where a source deploys to: its destination, or else the root that it descends from.
func (s *renderedSource) cluster() string {
	switch p := s.parent; {
	case s.Destination != "":
		return s.Destination
	case p.source != nil:
		return p.Cluster
	case s.Dir() != "" && s.Dir() != "." && tree.Within(s.Dir(), p.Path) && p.Kind != model.Helmfile:
		return s.Dir()
	case p.Kind == looseFile:
		return path.Dir(p.Path)
	default:
		return path.Join(p.Path, p.Variant)
	}
}

func (s *renderedSource) unit(place model.Unit) model.Unit {
	place.Variant, place.Cluster = s.Name(), s.cluster()
	return place
}

// hasUnits reports whether what a source deploys is built.
func (s *renderedSource) hasUnits() bool { return s.isApplied() || s.origin() != nil }

func (s *renderedSource) namesFile(name string) bool {
	return slices.ContainsFunc(s.ValueFiles, func(file deploy.ValueFile) bool { return file.Name == name })
}

// up returns the rendering that holds this one's deployer, or nil.
func (r *rendering) up() *rendering {
	if r.source == nil {
		return nil
	}
	return r.source.parent
}

func (r *rendering) depth() (n int) {
	for ; r.up() != nil; r = r.up() {
		n++
	}
	return n
}

// descendsFrom reports whether a place is that of this deployment, or of one above it.
func (r *rendering) descendsFrom(place model.Unit) bool {
	return r != nil && (placeOf(r.Unit) == place && r.Kind != model.Chart || r.up().descendsFrom(place))
}

// built is the objects of a deployment, as its deployer would apply them.
type built struct {
	objects []*model.Object
	// standIns are there for what is not rendered, such as remote charts.
	standIns []*model.Object
	// releases are those of a helmfile.
	releases []deploy.Source
	asked    []string
}

func (x *index) build(ctx context.Context, t *model.Target, d *deployment) (b built, err error) {
	s := d.source
	switch {
	case s != nil && s.origin() != nil:
		b.objects, b.standIns, err = x.buildFetched(ctx, t, s)
	case d.Kind == model.Chart:
		b.objects, b.standIns, err = x.buildChart(ctx, t, s)
	case d.Kind == model.Helmfile:
		b.standIns, b.releases, err = helmfile.Read(ctx, x.Env, t)
	case d.Kind == looseFile:
		b.objects = manifest.Read(x.Env, t, []string{d.Path})
	case s == nil && d.Kind == model.Overlay:
		b.objects, err = kustomize.Build(ctx, x.Env, t, kustomize.Root{})
	case s == nil && d.only != nil:
		b.objects = manifest.Read(x.Env, t, d.only)
	case s == nil:
		b.objects = manifest.Read(x.Env, t, x.manifests(d.Path))
	case d.Kind == model.Overlay:
		b.objects, err = kustomize.Build(ctx, x.Env, t, kustomize.Root{Edits: s.Edits})
	default:
		b.objects, err = x.buildFolder(ctx, t, s)
	}
	if s != nil {
		b.asked = x.apply(t, s, b.objects)
	}
	sets := deploy.Sets{Env: x.Env, Target: t, IsOwn: x.searchesHere}
	for _, o := range slices.Clone(b.objects) {
		apps, failure := sets.Generate(ctx, o)
		b.objects, err = append(b.objects, apps...), cmp.Or(err, failure)
	}
	return b, err
}

// buildFolder reads plain manifests. Flux generates a kustomization for them, which is built only where it does more than place them.
func (x *index) buildFolder(ctx context.Context, t *model.Target, s *renderedSource) ([]*model.Object, error) {
	root := kustomize.Root{Edits: s.Edits, At: s.Path.At}
	if s.Tool == deploy.Kustomization && s.IsWhole() {
		for _, part := range x.parts(s) {
			if part.Kind == model.Overlay {
				root.Paths = append(root.Paths, part.Path)
			} else {
				root.Paths = append(root.Paths, x.taken(s, part.Path)...)
			}
		}
		return kustomize.Build(ctx, x.Env, t, root)
	}
	root.Paths = x.taken(s, t.Path)
	objects := manifest.Read(x.Env, t, root.Paths)
	if s.Tool != deploy.Kustomization || s.Namespace == "" {
		return objects, nil
	}
	if len(t.Gaps) == 0 && slices.ContainsFunc(objects, func(o *model.Object) bool { return slices.Contains(kustomize.NamespaceHolders, o.Kind) }) {
		return kustomize.Build(ctx, x.Env, t, root)
	}
	keepIdentities(objects)
	deploy.Stamp(objects, s.Edits["namespace"][0], model.Node{}, func(o *model.Object) bool { return o.Namespace != "" || manifest.LacksNamespace(o) })
	return objects, nil
}

func (x *index) buildChart(ctx context.Context, t *model.Target, s *renderedSource) (objects, remote []*model.Object, err error) {
	var release helm.Release
	if s != nil {
		release = x.release(t, s, "")
	} else if t.Variant != "" {
		values, _ := helm.ReadValues(x.Env, t, path.Join(t.Path, t.Variant))
		release.Values = []model.Node{values}
	}
	if t.Hides(model.Everything) {
		t.Files = append(t.Files, x.Tree.Find(t.Path, func(name string) bool { return helm.Interprets(strings.TrimPrefix(name, t.Path+"/")) })...)
		return nil, nil, nil
	}
	return x.install(ctx, t, s, t.Path, release)
}

// install renders a chart, and runs the post-renderers of its source, which may be nil.
func (x *index) install(ctx context.Context, t *model.Target, s *renderedSource, dir string, release helm.Release) (objects, remote []*model.Object, err error) {
	objects, remote, err = helm.Build(ctx, x.Env, t, dir, release)
	for i := 0; s != nil && i < len(s.PostRenderers) && err == nil && !t.Hides(model.Everything); i++ {
		objects, err = kustomize.Build(ctx, x.Env, t, kustomize.Root{Edits: s.PostRenderers[i], At: s.At.Get("postRenderers").At.Index(i), Objects: objects})
	}
	return objects, remote, err
}

// keepIdentities makes objects go by the names that they have now, whatever a deployer then does to them.
func keepIdentities(objects []*model.Object) {
	for _, o := range objects {
		o.Authored = cmp.Or(o.Authored, o.Kind+"/"+o.Namespace+"/"+o.Name)
	}
}

// apply does to built objects what their deployer does last, and returns the variables that it asked for.
func (x *index) apply(t *model.Target, s *renderedSource, objects []*model.Object) (asked []string) {
	if s.Tool == deploy.Kustomization {
		asked = deploy.Substitute(t, objects, s.inputs().variables)
	}
	deploy.Stamp(objects, model.Node{}, s.Metadata, nil)
	// The body stays as it was built, because the namespace is only where it is applied to.
	keepIdentities(objects)
	for _, o := range objects {
		if manifest.LacksNamespace(o) && o.APIVersion != helm.StandInVersion {
			o.Namespace = s.Namespace
		}
	}
	if s.Plugin.Exists() {
		t.Miss(model.Gap{
			Code: model.Plugin, ID: "argocd", Hides: model.AnyObject, Covers: model.SilentEdits, Quiet: true,
			Reason: "the plugin of Application `" + s.Owner.Name + "` is not run",
		})
	}
	return asked
}
