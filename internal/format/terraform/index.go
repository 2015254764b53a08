// Package terraform finds the roots and published modules that a change reaches.
package terraform

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/root"
	"github.com/planreview/planreview/internal/format/terraform/schemas"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Format is the source of Terraform and OpenTofu.
var Format = format.Format{Kinds: []model.TargetKind{model.TerraformRoot}, Expect: expect, Index: newIndex, Relate: relate}

func expect(_ *format.Run, file string) model.TargetKind {
	if module.IsSourceFile(file) || module.IsValuesFile(file) || isUnitFile(file) {
		return model.TerraformRoot
	}
	return ""
}

// index finds roots and published modules. Inner modules belong to the units that call them.
type index struct {
	*format.Side
	graph   func() *moduleGraph
	scripts func() []string
	// claims maps each .tfvars file to the roots that get it, and assigned to the variables that it sets.
	claims   func() map[string][]claim
	assigned sync.Map
	schemas  func() schemas.Set
	// unitFiles are Terragrunt's units and stacks, and outlines has a function for each unit that was asked for.
	unitFiles            func() []string
	hasUnits, readsUnits func() bool
	usage                func() usage
	outlines             sync.Map
	// outputReads maps an output's name to the lines that read it from a root's state.
	outputReads func() map[string][]source.Range
}

func newIndex(s *format.Side) format.Index {
	x := &index{Side: s, graph: sync.OnceValue(func() *moduleGraph { return scanModules(s) })}
	x.scripts = sync.OnceValue(func() []string { return x.findScripts(setterMarks) })
	x.claims, x.outputReads = sync.OnceValue(x.findClaims), sync.OnceValue(x.findOutputReads)
	x.schemas = sync.OnceValue(func() schemas.Set {
		given := schemas.Set{}
		for _, document := range s.Run.ProviderSchemas {
			_ = given.Add(document) // Whoever named the file has checked it.
		}
		return given
	})
	listed := sync.OnceValue(func() []string { return s.Tree.Find(".", isUnitFile) })
	x.hasUnits, x.readsUnits, x.usage = func() bool { return len(listed()) > 0 }, sync.OnceValue(x.findReadsUnits), sync.OnceValue(x.findUsage)
	x.unitFiles = sync.OnceValue(func() []string {
		s.Tree.Prefetch(listed())
		return listed()
	})
	return x
}

// Load reads a root or a published module.
func (x *index) Load(ctx context.Context, target *model.Target) error {
	if x.isUnit(target.Path) {
		return x.loadUnit(ctx, target)
	}
	return root.Load(ctx, x.Env, target, x.surroundings(ctx, target.Path))
}

// RunsJobs reports whether any module of a side submits Nomad jobs.
func RunsJobs(s *format.Side) bool {
	x, _ := s.Index(model.TerraformRoot).(*index)
	return x.graph().runsJobs
}

// Reach follows module calls upwards from the folders that read the files.
func (x *index) Reach(files []string) []model.Unit {
	var dirs []string
	for _, file := range files {
		dirs = append(append(dirs, x.Run.Settings.Discovery.RootsUsing(file)...), x.leftUnset(file)...)
		dirs = append(dirs, x.unitsReading(file)...)
		switch {
		case layout.Ignored(file), isUnitFile(file):
		case module.IsSourceFile(file), path.Base(file) == module.LockFile:
			dirs = append(dirs, path.Dir(file))
		case module.IsValuesFile(file):
			for _, c := range x.claims()[file] {
				dirs = append(dirs, c.root)
			}
		case !slices.Contains(neverRead, path.Ext(file)):
			dirs = append(dirs, x.graph().readers(file)...)
		}
	}
	var refs []model.Unit
	for seen := map[string]bool{"": true}; len(dirs) > 0; dirs = dirs[1:] {
		if dir := dirs[0]; !seen[dir] {
			if seen[dir] = true; x.graph().folders[dir] != nil || !x.isUnit(dir) {
				dirs = slices.Concat(dirs, x.graph().callers[dir], x.usage().modules[dir])
			}
			if x.role(dir) != "" {
				refs = append(refs, model.Unit{Path: dir, Kind: model.TerraformRoot})
			}
		}
	}
	return refs
}

// neverRead are the endings of files that a module at most uploads, which spares most changes the scan.
var neverRead = []string{".md", ".go", ".ts", ".tsx", ".java", ".rs", ".png", ".svg", ".jpg", ".lock", ".sum", ".mod"}

// Has reports whether a folder is a root or a published module.
func (x *index) Has(ref model.Unit) bool {
	return x.role(ref.Path) != ""
}

// owner returns the nearest module above a file, or "".
func (x *index) owner(file string) string {
	for _, dir := range layout.Above(file) {
		if x.graph().folders[dir] != nil && !x.onlyDeclares(dir) {
			return dir
		}
	}
	return ""
}

// onlyDeclares reports whether a folder has nothing but variables, for other folders to link to or copy.
func (x *index) onlyDeclares(dir string) bool {
	folder := x.graph().folders[dir]
	if folder.acts || len(folder.variables) == 0 || len(x.graph().callers[dir]) > 0 || x.Run.Settings.Discovery.VarFiles[dir] != nil || x.Run.Settings.Discovery.Roots.Name(dir) {
		return false
	}
	// With values beside it and nothing to share them with, those are still checked against it.
	files := x.Tree.List(dir)
	return !slices.ContainsFunc(files, module.IsValuesFile) || slices.ContainsFunc(files, func(name string) bool { return len(x.Tree.Aliases(name)) > 0 || path.Ext(name) == ".hcl" })
}

var internalModule = regexp.MustCompile(`(?i)\binternal (sub-?)?module\b|\bmodule is (\w+ ){0,4}internal\b|\bfor internal use\b|\bnot (meant|intended) to be used directly\b`)

// isInternal reports whether a module's README warns others off.
func (x *index) isInternal(dir string) bool {
	text, _ := x.Tree.Text(path.Join(dir, "README.md"))
	return internalModule.Match(text[:min(len(text), 2000)])
}

// role returns "" for a folder that is no target.
func (x *index) role(dir string) model.ModuleRole {
	g := x.graph()
	folder, callers := g.folders[dir], g.callers[dir]
	files := x.Tree.List(dir)
	hasReadme := slices.ContainsFunc(files, func(name string) bool { return strings.EqualFold(path.Base(name), "README.md") })
	switch {
	case x.isUnit(dir):
		return model.RootModule
	case folder == nil:
		return ""
	case x.Run.Settings.Discovery.Roots.Name(dir), x.Run.Settings.Discovery.VarFiles[dir] != nil:
		return model.RootModule
	case x.Run.Settings.Discovery.PublishedModules.Name(dir):
		return model.PublishedModule
	case len(x.usage().modules[dir]) > 0, x.feedsUnits(dir, files):
		return "" // It belongs to the units that use it.
	case layout.IsExample(dir) && len(callers) > 0, len(callers) == 0 && x.isOnlyLinked(files):
		return ""
	case layout.IsExample(dir):
		return model.ExampleModule
	case folder.backend:
		return model.RootModule
	case slices.ContainsFunc(callers, layout.IsExample) && !x.isInternal(dir):
		return model.PublishedModule
	case len(callers) > 0:
		// The registry offers the folders below modules/ that have a README, and counts the rest as internal.
		if hasReadme && path.Dir(dir) == "modules" && x.role(".") == model.PublishedModule && !x.isInternal(dir) {
			return model.PublishedModule
		}
		return x.roleInCycle(dir)
	case x.onlyDeclares(dir) && !layout.HasFolder(dir, "modules") && dir != "." && x.isLent(dir, files):
		return ""
	case folder.provider || slices.ContainsFunc(files, module.IsValuesFile):
		return model.RootModule
	case layout.HasFolder(dir, "modules"), g.isAmongModules(dir), dir == "." && hasReadme && len(x.runners(dir)) == 0:
		return model.PublishedModule
	default:
		return model.RootModule
	}
}

// feedsUnits reports whether Terragrunt's units copy a folder's variables, or all of its source, into their own modules.
func (x *index) feedsUnits(dir string, files []string) bool {
	isRead := func(name string) bool { return len(x.usage().files[name]) > 0 }
	return x.onlyDeclares(dir) && slices.ContainsFunc(files, isRead) ||
		!slices.ContainsFunc(files, func(name string) bool { return module.IsSourceFile(name) && !isRead(name) })
}

// isLent reports whether a folder of variables serves others: it holds values, they link to it, or a script may copy from it.
func (x *index) isLent(dir string, files []string) bool {
	return len(x.Tree.Find(dir, module.IsValuesFile)) > 0 || slices.ContainsFunc(files, func(name string) bool {
		return module.IsSourceFile(name) && (len(x.Tree.Aliases(name)) > 0 || len(x.findScripts([][]byte{[]byte(path.Base(name))})) > 0)
	})
}

// isOnlyLinked reports whether a folder's files are there only for other folders to link to.
func (x *index) isOnlyLinked(files []string) bool {
	return !slices.ContainsFunc(files, func(name string) bool {
		isLinked := slices.ContainsFunc(x.Tree.Aliases(name), func(alias string) bool { return slices.Contains(x.Tree.List(path.Dir(alias)), alias) })
		return (module.IsSourceFile(name) || module.IsValuesFile(name)) && !isLinked
	})
}

// roleInCycle makes a target of a module whose callers are all called by it in turn, since nothing else would load it.
func (x *index) roleInCycle(dir string) model.ModuleRole {
	above := []string{dir}
	for i := 0; i < len(above); i++ {
		callers := x.graph().callers[above[i]]
		if len(callers) == 0 || x.graph().folders[above[i]].backend {
			return ""
		}
		for _, caller := range callers {
			if !slices.Contains(above, caller) {
				above = append(above, caller)
			}
		}
	}
	return model.RootModule
}

// surroundings returns what the repository says about a Terraform target.
func (x *index) surroundings(ctx context.Context, dir string) root.Surroundings {
	around := root.Surroundings{
		Role: x.role(dir), Scripts: func() []string { return nil }, Readers: func(string) []source.Range { return nil },
		RunBy: func(script string) bool { return x.runs(script, dir) }, Generated: x.generated, Schemas: x.schemas,
		Owners: func(state model.Backend) []root.Owner { return x.owners(ctx, state) }, Overridden: x.overridesBackend,
	}
	if around.Role != model.PublishedModule {
		if !x.isUnit(dir) {
			around.ValuesFiles, around.Borrowed, around.Shared = x.valuesOf(dir)
		}
		if around.ValueSets = x.Run.Settings.Discovery.VarFiles[dir]; around.ValueSets != nil {
			named := slices.DeleteFunc(slices.Concat(around.ValueSets...), func(name string) bool { return !x.Tree.IsFile(name) })
			automatic := slices.DeleteFunc(around.ValuesFiles, func(name string) bool { return !root.LoadsByItself(dir, name) })
			around.ValuesFiles = slices.Compact(slices.Sorted(slices.Values(append(named, automatic...))))
		}
		around.Readers = func(output string) []source.Range { return x.outputReads()[output] }
		around.Scripts = sync.OnceValue(func() []string { return x.runners(dir) })
	}
	return around
}
