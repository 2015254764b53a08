package format

import (
	"context"
	"slices"
	"sync"

	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/worker"
)

// Run is what formats know of one review. Its fields are set before the first question to an index.
type Run struct {
	// Context ends the work that an index does to answer a question, which may take builds.
	Context    context.Context
	Change     *tree.Change
	Base, Head *Side
	Settings   *config.Settings
	// Remotes are the URLs of this repository.
	Remotes []string
	Plans   []PlanInput
	// Definitions hold the CustomResourceDefinitions that the operator gives.
	Definitions []*tree.Tree
	// ProviderSchemas are outputs of `tofu providers schema -json`.
	ProviderSchemas [][]byte
	// Tip returns the newest commit of the base's branch.
	Tip func() *tree.Tree
	// Revision returns the files at a tag, branch or commit of this repository, or nil when git does not have it.
	Revision func(name string) *tree.Tree
	// Linting is set when there is no base, and so nothing to say about what changes.
	Linting bool
	// KeepsOriginals is set when conftest policies will read the objects.
	KeepsOriginals bool
	// Progress, when set, hears how far each stage is. Calls never overlap.
	Progress func(stage string, done, total int)
	telling  sync.Mutex
}

// NewRun returns a run with the default settings. Close ends it.
func NewRun(change *tree.Change, formats []Format) *Run {
	r := &Run{Context: context.Background(), Change: change, Settings: &config.Settings{}, Tip: func() *tree.Tree { return change.Base }}
	r.Revision = func(string) *tree.Tree { return nil }
	env := Env{Secrets: secret.NewMasker(), Workers: worker.NewPool(worker.Deadline), Cache: &Cache{}}
	env.KubernetesVersion = func() string { return r.Settings.Discovery.KubernetesVersion }
	r.Base, r.Head = r.newSide(env, change.Base, formats), r.newSide(env, change.Head, formats)
	return r
}

// Close stops the run's workers, and lets go of what was fetched.
func (r *Run) Close() {
	r.Head.Workers.Close()
	r.Head.Fetcher.Close()
}

func (r *Run) tell(stage string, done, total int) {
	if r.Progress != nil && stage != "" {
		r.telling.Lock()
		defer r.telling.Unlock()
		r.Progress(stage, done, total)
	}
}

// Side is the base or the head. It is safe for concurrent use.
type Side struct {
	Env
	Run *Run
	// YAMLFiles lists all the YAML that may be deployed. The first call reads it.
	YAMLFiles func() []string

	indexes []Index
	byKind  map[model.TargetKind]Index
}

func (r *Run) newSide(env Env, files *tree.Tree, formats []Format) *Side {
	env.Tree = files
	s := &Side{Env: env, Run: r, byKind: map[model.TargetKind]Index{}}
	s.YAMLFiles = sync.OnceValue(func() []string {
		names := files.Find(".", IsDeployedYAML)
		files.Prefetch(names)
		return names
	})
	for _, f := range formats {
		if f.Index != nil {
			s.indexes = append(s.indexes, f.Index(s))
		}
		for _, kind := range f.Kinds {
			s.byKind[kind] = s.indexes[len(s.indexes)-1]
		}
	}
	return s
}

// Index returns the index that knows a kind of unit.
func (s *Side) Index(kind model.TargetKind) Index { return s.byKind[kind] }

// Holds reports whether the side has a unit, of any format.
func (s *Side) Holds(unit model.Unit) bool { return s.byKind[unit.Kind].Has(unit) }

// Reached returns, in order, the units of every format that a change to the files can affect.
func (s *Side) Reached(files []string) []model.Unit {
	exclude := s.Run.Settings.Exclude
	var names []string
	for _, file := range files {
		if !exclude.Cover(file) {
			names = append(append(names, file), s.Tree.Aliases(file)...)
		}
	}
	var units []model.Unit
	for _, index := range s.indexes {
		units = append(units, index.Reach(names)...)
	}
	return s.Covered(units)
}

// Covered returns, in order, those of some units that are neither ignored nor excluded.
func (s *Side) Covered(units []model.Unit) []model.Unit {
	return model.Sorted(slices.DeleteFunc(units, func(u model.Unit) bool { return layout.Ignored(u.Path+"/") || s.Run.Settings.Exclude.Cover(u.Path) }))
}

// Grep returns the YAML files, anywhere in the tree, whose text matches.
func (s *Side) Grep(match func(text []byte) bool) (names []string) {
	for name, text := range s.Tree.Texts(IsDeployedYAML) {
		if len(text) > 0 && match(text) {
			names = append(names, name)
		}
	}
	return names
}

// IsDeployedYAML reports whether a path is that of YAML which may be deployed.
func IsDeployedYAML(name string) bool { return source.IsYAML(name) && !layout.Ignored(name) }

// Unloaded drops the units that one of the pairs stands for.
func Unloaded(units []model.Unit, pairs []*model.Pair) []model.Unit {
	loaded := map[model.Unit]bool{}
	for _, p := range pairs {
		if loaded[p.Unit()] = true; p.Before != nil {
			loaded[p.Before.Unit] = true
		}
	}
	return slices.DeleteFunc(units, func(u model.Unit) bool { return loaded[u] })
}
