package terraform

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/root"
	"github.com/planreview/planreview/internal/format/terraform/terragrunt"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
)

// outline is what other units, and the search for those that a change reaches, need of a Terragrunt unit.
type outline struct {
	// module is the folder of this side that it runs, or "".
	module       string
	files, needs []string
	// closed is set when it adds nothing that could be an output.
	closed bool
}

// usage maps files, modules and units to the Terragrunt units that use them.
type usage struct{ files, modules, units map[string][]string }

var (
	includesUnitFile = regexp.MustCompile(`find_in_parent_folders\(\s*\)|terragrunt\.hcl"`)
	readsValues      = regexp.MustCompile(`[^\w.]values\.\w`)
)

// isUnit is false for a terragrunt.hcl that those below it include, and for one that waits for a stack's values.
func (x *index) isUnit(dir string) bool {
	if stack := terragrunt.StackOf(dir); stack != "" {
		return x.Tree.IsFile(stack) && slices.Contains(terragrunt.StackUnits(x.Run.Context, x.Side, stack), dir)
	}
	own := path.Join(dir, terragrunt.UnitFile)
	text, err := x.Tree.Text(own)
	if !x.Tree.IsFile(own) || err == nil && readsValues.Match(text) && !x.Tree.IsFile(path.Join(dir, "terragrunt.values.hcl")) {
		return false
	}
	return bytes.Contains(text, []byte("include ")) && !bytes.Contains(text, []byte("_to_include")) || !slices.ContainsFunc(x.Tree.Find(dir, isUnitFile), func(below string) bool {
		text, _ := x.Tree.Text(below)
		return below != own && includesUnitFile.Match(text)
	})
}

func isUnitFile(name string) bool {
	return (path.Base(name) == terragrunt.UnitFile || path.Base(name) == terragrunt.StackFile) && !layout.Ignored(name)
}

func (x *index) outlineOf(dir string) outline {
	once, _ := x.outlines.LoadOrStore(dir, sync.OnceValue(func() outline {
		u := terragrunt.Read(x.Run.Context, x.Side, dir)
		o := outline{files: u.Files, closed: !u.Partial && !u.Broken && !slices.ContainsFunc(u.Generated, func(g module.Overlay) bool { return g.Mentions("output") })}
		if !isPinned(u.Source) {
			o.module, _ = x.Tree.Resolve(u.Source.Dir)
		}
		for _, d := range u.Dependencies {
			o.needs = append(o.needs, d.Dir)
		}
		return o
	}))
	get, _ := once.(func() outline)
	return get()
}

// isPinned is false for a source that follows the files of the change.
func isPinned(s terragrunt.Source) bool {
	return s.Dir == "" || !slices.Contains([]string{"", "main", "master", "HEAD"}, s.Version)
}

// findUsage evaluates every unit, which an edit to one unit's own file does not need.
func (x *index) findUsage() usage {
	u := usage{map[string][]string{}, map[string][]string{}, map[string][]string{}}
	for _, file := range x.unitFiles() {
		dirs := []string{path.Dir(file)}
		if path.Base(file) == terragrunt.StackFile {
			dirs = terragrunt.StackUnits(x.Run.Context, x.Side, file)
		} else if !x.isUnit(dirs[0]) {
			continue
		}
		for _, dir := range dirs {
			o := x.outlineOf(dir)
			u.modules[o.module] = append(u.modules[o.module], dir)
			for _, name := range o.files {
				u.files[name] = append(u.files[name], dir)
			}
			for _, other := range o.needs {
				u.units[other] = append(u.units[other], dir)
			}
		}
	}
	delete(u.modules, "")
	return u
}

// unitsReading returns the units that read a file, other than through their module.
func (x *index) unitsReading(file string) []string {
	dir := path.Dir(file)
	if layout.Ignored(file) || slices.Contains(neverRead, path.Ext(file)) || !x.hasUnits() {
		return nil
	}
	if !x.isUnit(dir) {
		return x.usage().files[file]
	}
	change := x.Run.Change
	if path.Base(file) == module.LockFile || path.Base(file) == terragrunt.UnitFile && change.Head.IsFile(file) && !x.readsUnits() {
		return []string{dir}
	}
	if units := append([]string{dir}, x.usage().files[file]...); change.Head.IsFile(path.Join(dir, terragrunt.UnitFile)) {
		return units
	}
	return slices.Concat([]string{dir}, x.usage().files[file], x.usage().units[dir])
}

var readsUnitFile = regexp.MustCompile(`(read_terragrunt_config\(|\bpath *=).*terragrunt\.hcl"|(?m)^unit "`)

// findReadsUnits reports whether one unit's file may be read by another.
func (x *index) findReadsUnits() bool {
	return slices.ContainsFunc(x.unitFiles(), func(file string) bool {
		text, _ := x.Tree.Text(file)
		return (bytes.Contains(text, []byte(terragrunt.UnitFile)) || path.Base(file) == terragrunt.StackFile) && readsUnitFile.Match(text)
	})
}

func (x *index) loadUnit(ctx context.Context, target *model.Target) error {
	u, env := terragrunt.Read(ctx, x.Side, target.Path), x.Env
	target.Files, target.Verbatim, target.Faults, target.Gaps = u.Files, u.Verbatim, u.Faults, u.Gaps
	if u.Broken {
		target.Abandon()
	}
	if target.Hides(model.Everything) {
		return nil
	}
	x.checkDependencies(u, target)
	if u.Source.Dir != "" && isPinned(u.Source) {
		if env.Tree = x.Run.Revision(u.Source.Version); env.Tree == nil {
			env.Tree, u.Source.Dir = x.Tree, ""
		}
	}
	around := x.surroundings(ctx, target.Path)
	around.Unit = u
	if err := root.Load(ctx, env, target, around); err != nil || env.Tree == x.Tree {
		return err
	}
	// The module's files are those of another commit, which no edit here reaches.
	target.Files = slices.DeleteFunc(target.Files, func(name string) bool { return !slices.Contains(u.Files, name) && path.Dir(name) != u.Dir })
	return nil
}

func (x *index) checkDependencies(u *terragrunt.Unit, target *model.Target) {
	add := func(tool, id string, at source.Range, fix, cause string, args ...any) {
		if !slices.ContainsFunc(target.Faults, func(f model.Fault) bool { return f.At.Object.ID == id }) {
			target.Faults = append(target.Faults, model.Fault{At: model.Anchor(id, at), Tool: tool, Cause: fmt.Sprintf(cause, args...), Fix: fix})
		}
	}
	// What has no way back for one dependency has none for the next, and one cycle is enough.
	seen := map[string]bool{}
	for _, d := range u.Dependencies {
		id := "dependency/" + d.Name + "/" + path.Base(d.Dir)
		if !x.isUnit(d.Dir) {
			// A stack may generate it, and a folder of Terraform alone can be waited for.
			if len(x.Tree.Find(d.Dir, func(name string) bool { return isUnitFile(name) || d.Name == "" && module.IsSourceFile(name) })) == 0 && !x.mayGenerate(d.Dir) {
				add("terragrunt", id, d.At, "Correct the path, or restore the unit.", "`%s` depends on `%s`, which is no unit.", u.Dir, d.Dir)
			}
			continue
		}
		if own, other := layout.Stage(path.Dir(u.Dir)), layout.Stage(path.Dir(d.Dir)); own != other && own != "" && other != "" {
			add("crossed-dependency", id+"/stage", d.At, "", "`%s` is part of %s, and depends on `%s` of %s.", u.Dir, own, d.Dir, other)
		}
		if way := x.wayBack(d.Dir, u.Dir, seen); way != nil {
			add("terragrunt", "dependency/cycle", d.At, "Take one of the dependencies out.", "`%s` depends on itself, through `%s`.", u.Dir, strings.Join(way, "` → `"))
		}
		if len(d.Reads) == 0 {
			continue
		}
		outputs, known := x.outputsOf(d.Dir)
		for _, name := range slices.Sorted(maps.Keys(d.Reads)) {
			if fix := ""; known && !slices.Contains(outputs, name) {
				if twin := suggest.NearTwin(name, outputs); twin != "" {
					fix = fmt.Sprintf("Did you mean `%s`?", twin)
				}
				add("remote-output", id+"/"+name, d.Reads[name], fix, "The module of `%s` has no output `%s`.", d.Dir, name)
			}
		}
	}
}

func (x *index) mayGenerate(dir string) bool {
	return x.GitIgnores(path.Join(dir, terragrunt.UnitFile)) && terragrunt.StackOf(dir) == "" || x.Tree.IsSubmodule(dir) ||
		terragrunt.StackOf(dir) == "" && slices.ContainsFunc(layout.Above(dir), func(above string) bool { return x.Tree.IsFile(path.Join(above, terragrunt.StackFile)) })
}

// wayBack returns a chain of dependencies from one unit to another, or nil.
func (x *index) wayBack(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	if seen[from] || !x.isUnit(from) {
		return nil
	}
	seen[from] = true
	for _, next := range x.outlineOf(from).needs {
		if way := x.wayBack(next, to, seen); way != nil {
			return append([]string{from}, way...)
		}
	}
	return nil
}

func (x *index) outputsOf(unit string) (names []string, known bool) {
	o := x.outlineOf(unit)
	if o.module == "" || !o.closed {
		return nil, false
	}
	top := module.Load(x.Env, o.module, module.Beside(x.Env, unit, o.module)...).Nodes[0]
	return top.Names(module.Output), top.Complete()
}
