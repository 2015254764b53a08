package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/fetch"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/kustomize"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
)

// With fetching on, a source from elsewhere is a unit too. It lies at the place of its deployer, and is a chart to the report.

// elsewhere is a chart in a Helm repository, or a revision of another git repository.
type elsewhere struct {
	helm.Ref
	isGit bool
}

// sourceObject returns the Flux object that says where a source comes from, or nil.
func (x *index) sourceObject(s *renderedSource) *model.Object {
	kind, name, namespace := s.From.Get("kind").Text(), s.From.Get("name").Text(), cmp.Or(s.From.Get("namespace").Text(), s.Owner.Namespace)
	var from *model.Object
	for r := s.parent; r != nil && from == nil; r = r.up() {
		from = cmp.Or(r.giver(kind, name, namespace), r.giver(kind, name, ""))
	}
	// A repository is the same in every cluster, so its file is enough.
	for i := 0; from == nil && i < len(x.sourceFiles()); i++ {
		if text, _ := x.Tree.Text(x.sourceFiles()[i]); bytes.Contains(text, []byte("name: "+name)) {
			from = (&rendering{givers: x.objectsIn(x.sourceFiles()[i])}).giver(kind, name, "")
		}
	}
	return from
}

// locate returns where a source can be fetched from, or nil.
func (x *index) locate(s *renderedSource) *elsewhere {
	if x.Fetcher == nil || s.isApplied() || s.parent.depth() >= maxDepth || x.isGuess(s) || s.Plugin.Exists() {
		return nil
	}
	e := &elsewhere{Ref: s.Chart, isGit: s.Path.Exists() || s.Tool == deploy.Kustomization}
	if e.isGit && (x.isOwn(s.Repository) || model.IsUnknown(s.Path.Text())) {
		return nil
	}
	if e.isGit {
		e.URL, e.Version = s.At.Get("repoURL").Text(), s.Revision
	} else if s.Tool == deploy.Application && e.URL != "" && !strings.Contains(e.URL, "://") {
		e.URL = "oci://" + e.URL
	}
	if s.From.Exists() {
		from := x.sourceObject(s)
		if from == nil || e.isGit != (from.Kind == "GitRepository") {
			return nil
		}
		// Flux takes the first of these that is set.
		if e.URL = from.Get("spec", "url").Text(); from.Kind != "HelmRepository" {
			e.Version = append(slices.DeleteFunc(from.Get("spec", "ref").Pick("digest", "commit", "name", "semver", "tag", "branch"), func(n model.Node) bool { return !n.Exists() }), model.Node{})[0]
		}
	}
	if e.isGit && e.URL != "" && !model.IsUnknown(e.URL+e.Version.Text()) && !x.isOrigin(deploy.Normalise(e.URL)) || !e.isGit && e.CanFetch(x.Env) {
		return e
	}
	return nil
}

// isFetchedSource reports whether an object is a Flux source that is fetched for all its users, whose units then show what it does.
func (x *index) isFetchedSource(o *model.Object) (used bool) {
	if x.Fetcher == nil || o.Kind != "OCIRepository" && o.Kind != "GitRepository" {
		return false
	}
	for _, parent := range x.holdersOf(x.declaring([]string{o.Kind}, []string{o.Name})) {
		for _, s := range parent.render().sources {
			if s.From.Get("kind").Text() != o.Kind || s.From.Get("name").Text() != o.Name {
				continue
			}
			// Another cluster can have its own source of this name.
			if from := x.sourceObject(s); from == nil || from.Get("spec", "url").Text() == o.Get("spec", "url").Text() {
				if used = true; s.origin() == nil {
					return false
				}
			}
		}
	}
	return used
}

// holdersOf returns the deployments that hold one of some files of deployers.
func (x *index) holdersOf(files []string) []*deployment {
	holders := x.loose(files)
	for _, unit := range x.users(files) {
		holders = append(holders, x.find(unit))
	}
	return holders
}

// sameOrigin reports whether two sources are fetched from the same place, or neither is.
func sameOrigin(a, b *renderedSource) bool {
	one, other := a.origin(), b.origin()
	return one == other || one != nil && other != nil && one.URL == other.URL && one.Name.Text() == other.Name.Text() && one.Version.Text() == other.Version.Text()
}

// fetchedChild returns the deployment of a source that is fetched.
func (x *index) fetchedChild(s *renderedSource) *deployment {
	unit := s.unit(model.Unit{Path: s.parent.Path, Kind: model.Chart})
	// An Application can have several sources.
	if s.Owner.Get("spec", "sources", "1").Exists() {
		unit.Variant = path.Join(unit.Variant, path.Base(cmp.Or(s.Dir(), s.origin().Label())))
	}
	return x.register(unit, s)
}

// findFetched returns the deployment of a unit that is fetched, or nil.
func (x *index) findFetched(unit model.Unit) *deployment {
	if x.Fetcher == nil || unit.Kind != model.Chart || unit.Cluster == "" {
		return nil
	}
	parents := x.loose(slices.DeleteFunc([]string{unit.Path}, func(name string) bool { return !x.declares(name) }))
	for _, kind := range []model.TargetKind{model.Overlay, model.Manifests, model.Chart, model.Helmfile} {
		parents = append(parents, x.deploymentsOf(model.Unit{Path: unit.Path, Kind: kind})...)
	}
	for _, parent := range parents {
		for _, s := range parent.render().sources {
			if strings.HasPrefix(unit.Variant, s.Name()) && s.origin() != nil && x.fetchedChild(s).Unit == unit {
				return x.fetchedChild(s)
			}
		}
	}
	return nil
}

// buildFetched fetches a source, and builds it as its deployer would.
func (x *index) buildFetched(ctx context.Context, t *model.Target, s *renderedSource) (objects, remote []*model.Object, err error) {
	top, gap := x.bring(ctx, t, s)
	t.Files = append(t.Files, gap.At.File)
	if top == "" {
		t.Files = append(t.Files, s.inputs().files...)
		x.valueFiles(t, s, "")
		gap.Hides, gap.Covers = model.Everything, model.AnyEdit
		t.Gaps = []model.Gap{gap}
		return nil, nil, nil
	}
	t.Miss(gap)
	dir := path.Join(top, path.Clean("/"+s.Dir()))
	switch {
	case !x.Tree.IsDir(dir):
		t.Fail(model.Fault{At: s.Path.At, Tool: "remote", Subject: "the folder `" + s.Dir() + "`", Cause: "When its repository is fetched, that has no such folder."})
		return nil, nil, nil
	case s.Tool != deploy.Kustomization && x.Tree.IsFile(path.Join(dir, "Chart.yaml")):
		return x.install(ctx, t, s, dir, x.release(t, s, top))
	}
	root := kustomize.Root{Edits: s.Edits, At: s.At.At, Paths: x.fetchedPaths(s, dir)}
	if s.Tool == deploy.Application && !slices.Contains(root.Paths, dir) {
		return manifest.Read(x.Env, t, root.Paths), nil, nil
	}
	objects, err = kustomize.Build(ctx, x.Env, t, root)
	return objects, nil, err
}

func (x *index) bring(ctx context.Context, t *model.Target, s *renderedSource) (string, model.Gap) {
	e := s.origin()
	if !e.isGit {
		return e.Fetch(ctx, x.Env, t)
	}
	name := deploy.Normalise(e.URL)
	return x.Bring(t, format.Remote{
		Gap: model.Gap{Code: model.RemoteBase, ID: name, Version: e.Version.Text(), At: e.VersionLine(s.At.At)}, What: "the repository `" + name + "`", Address: e.URL,
		Fetch: func(client *fetch.Client) (fetch.Source, error) {
			return client.Git(ctx, e.URL, strings.TrimPrefix(e.Version.Text(), "HEAD"))
		},
	})
}

// fetchedPaths returns the manifests that a source takes from a fetched folder, or the folders that have a kustomization.
func (x *index) fetchedPaths(s *renderedSource, top string) (paths []string) {
	all := x.Tree.Find(top, isData)
	for _, name := range all {
		if kustomize.IsKustomization(name) && (path.Dir(name) == top || s.Tool == deploy.Kustomization) {
			paths = append(paths, path.Dir(name))
		}
	}
	folders := slices.Clone(paths)
	below := func(name string) bool {
		return slices.ContainsFunc(folders, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	}
	for _, name := range all {
		inside := strings.TrimPrefix(name, top+"/")
		if !below(name) && s.Takes(s.Dir()+"/"+inside) && (s.Tool == deploy.Kustomization || s.Directory.Get("recurse").True() || !strings.Contains(inside, "/")) && len(x.objectsIn(name)) > 0 {
			paths = append(paths, name)
		}
	}
	return slices.DeleteFunc(paths, below)
}
