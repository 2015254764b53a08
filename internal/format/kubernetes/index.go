// Package kubernetes finds, loads and relates overlays, charts and folders of manifests.
package kubernetes

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/gotmpl"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/kustomize"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/worker"
	"github.com/planreview/planreview/internal/yamldoc"
)

// Format is Kubernetes.
var Format = format.Format{
	Kinds:  []model.TargetKind{model.Overlay, model.Chart, model.Manifests, model.Helmfile},
	Expect: expect, Index: newIndex, Wants: wants, Relate: relate,
	Renderers: map[string]worker.Renderer{kustomize.Renderer: kustomize.Render, helm.Renderer: helm.Render, gotmpl.Renderer: gotmpl.Render},
}

// index finds the overlays, charts, helmfiles and folders of plain manifests of one side, and their deployers.
type index struct {
	*format.Side
	graph        *kustomizations
	unrestricted func() bool
	// The first call of any of these reads all the YAML.
	declared    func() *declarations
	votes       func() map[string]int
	sourceFiles func() []string
	chartFiles  func() []string
	// known maps a unit to its deployment, solved a place to all of its own, searches a name to its definers, and placed a file to its places.
	known, solved, searches, placed sync.Map
	failure                         atomic.Pointer[error]
	// deployments counts towards maxDeployments.
	deployments atomic.Int64
}

func newIndex(s *format.Side) format.Index {
	x := &index{Side: s, graph: newKustomizations(s)}
	x.graph.deployed = x.isDeclaredOverlay
	x.declared, x.votes, x.unrestricted = sync.OnceValue(x.findDeclarations), sync.OnceValue(x.countVotes), sync.OnceValue(x.findUnrestricted)
	x.sourceFiles = sync.OnceValue(func() []string {
		return x.Grep(func(text []byte) bool { return bytes.Contains(text, []byte("source.toolkit.fluxcd.io/v")) })
	})
	x.chartFiles = sync.OnceValue(func() []string {
		return slices.DeleteFunc(slices.Clone(x.YAMLFiles()), func(name string) bool { return path.Base(name) != "Chart.yaml" })
	})
	return x
}

// expect knows that what is fetched is rendered in Reach, to see what it deploys in turn.
func expect(r *format.Run, file string) model.TargetKind {
	if r.Head.Fetcher == nil || !isData(file) {
		return ""
	}
	r.Head.Workers.Warm()
	return model.Chart
}

// isBuilt guesses from the files around one that a worker will have to build it.
func (x *index) isBuilt(file string) bool {
	return isData(file) && slices.ContainsFunc(layout.Above(file), func(dir string) bool {
		return kustomize.FileIn(x.Tree, dir) != "" || x.Tree.IsFile(path.Join(dir, "Chart.yaml"))
	})
}

// other returns the index of the other side.
func (x *index) other() *index {
	if x.Side == x.Run.Head {
		return indexOf(x.Run.Base)
	}
	return indexOf(x.Run.Head)
}

func indexOf(s *format.Side) *index {
	x, _ := s.Index(model.Overlay).(*index)
	return x
}

// Has reports whether the side holds a unit.
func (x *index) Has(unit model.Unit) bool { return x.find(unit) != nil }

func isData(name string) bool { return source.IsYAML(name) || path.Ext(name) == ".json" }

// manifests returns the files of a folder that hold Kubernetes objects and that no overlay or chart uses.
func (x *index) manifests(dir string) []string {
	files := slices.DeleteFunc(x.Tree.List(dir), func(name string) bool { return !isData(name) })
	x.Tree.Prefetch(files)
	return slices.DeleteFunc(files, func(name string) bool {
		return !x.isManifest(name) || len(x.graph.users(name)) > 0
	})
}

func (x *index) isManifest(file string) bool {
	if !isData(file) || x.chartOf(file) != "" || kustomize.IsKustomization(file) && x.graph.file(path.Dir(file)) != nil {
		return false
	}
	if x.Run.Settings.Exclude.Cover(file) {
		return false
	}
	text, err := x.Tree.Text(file)
	if err != nil {
		// It cannot be told from a manifest, so it has to be listed as not reviewed.
		return source.IsYAML(file) && errors.Is(err, tree.ErrUnreadable)
	}
	if !manifest.LooksLikeManifest(text) || x.isStrayPatch(file) {
		return false
	}
	docs, err := x.YAML(file)
	return err != nil && (strings.Contains("\n"+string(text), "\nkind:") || errors.Is(err, yamldoc.ErrTooMany)) || len(manifest.Objects(file, docs))+len(manifest.Flaws(file, docs)) > 0
}

// isStrayPatch reports whether an unlisted file lies among an overlay's patches, where it cannot stand alone.
func (x *index) isStrayPatch(file string) bool {
	return layout.IsPatch(file) &&
		slices.ContainsFunc(layout.Above(file), func(dir string) bool { return x.graph.file(dir) != nil })
}

func (x *index) isDeclaredOverlay(dir string) bool {
	return x.Run.Settings.Discovery.Overlays.Name(dir)
}

// isUnlisted reports whether no kustomization names a file, and no plugin or Flux object could be reading it.
func (x *index) isUnlisted(file string) bool {
	beside := x.graph.file(path.Dir(file))
	return len(x.graph.naming(file)) == 0 && beside != nil && !beside.ReadsUnlisted() && !strings.HasPrefix(path.Base(file), "ks.")
}

// liftsLoadRestrictions reports whether the repository's overlays are built with files from outside their folders allowed.
func (x *index) liftsLoadRestrictions() bool { return x.unrestricted() }

func (x *index) findUnrestricted() bool {
	lifts := func(text []byte) bool {
		return bytes.Contains(text, []byte("LoadRestrictionsNone")) || bytes.Contains(text, []byte("load_restrictor")) || bytes.Contains(text, []byte("kustomize.toolkit.fluxcd.io"))
	}
	scripts := x.Tree.Find(".", func(name string) bool {
		return path.Base(name) == "Makefile" || path.Ext(name) == ".sh" || name == "README.md" || strings.HasPrefix(name, ".github/")
	})
	return len(x.Grep(lifts)) > 0 || slices.ContainsFunc(scripts, func(name string) bool {
		text, _ := x.Tree.Text(name)
		return lifts(text)
	})
}
