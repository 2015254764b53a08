package terraform

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/root"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// claim is a root that gets a file. shared is set when all of its environments do.
type claim struct {
	root   string
	shared bool
}

// findClaims gives each .tfvars file to its roots: by what scripts say, then by where it lies, then by its name and content.
func (x *index) findClaims() map[string][]claim {
	files := x.Tree.Find(".", func(name string) bool { return module.IsValuesFile(name) && !layout.Ignored(name) })
	if len(files) == 0 {
		return nil
	}
	x.Tree.Prefetch(files)
	roots := slices.DeleteFunc(slices.Sorted(maps.Keys(x.graph().folders)), func(dir string) bool { return x.role(dir) != model.RootModule || x.isUnit(dir) })
	claims := x.scriptClaims(files, roots)
	for _, file := range files {
		owner := x.owner(file)
		if owner == "" || layout.IsExample(path.Dir(file)) != layout.IsExample(owner) {
			owner = ""
		}
		switch {
		case owner != "" && (path.Dir(file) == owner || len(claims[file]) == 0 && x.share(owner, file) >= 0.5):
			if !slices.ContainsFunc(claims[file], func(c claim) bool { return c.root == owner }) {
				claims[file] = append(claims[file], claim{root: owner})
			}
		case len(claims[file]) == 0:
			claims[file] = x.guessClaims(file, owner, roots)
		}
		if owner == "" {
			claims[file] = append(claims[file], x.linkedClaims(file, claims[file], roots)...)
		}
	}
	// A file such as common.tfvars goes with those beside it.
	for _, file := range files {
		for _, other := range files {
			if !root.IsSharedValues(file) || x.owner(file) != "" || path.Dir(other) != path.Dir(file) && path.Dir(path.Dir(other)) != path.Dir(file) {
				continue
			}
			for _, c := range claims[other] {
				if x.share(c.root, file) > 0 && !slices.ContainsFunc(claims[file], func(own claim) bool { return own.root == c.root }) {
					claims[file] = append(claims[file], claim{root: c.root})
				}
			}
		}
	}
	return claims
}

func (x *index) scriptClaims(files, roots []string) map[string][]claim {
	claims := map[string][]claim{}
	strays := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return x.owner(file) != "" })
	for _, v := range x.findVarFiles() {
		candidates, dirs := strays, roots
		if dir := x.folder(v); dir != "" {
			candidates, dirs = files, []string{dir}
		} else if v.chdir != "" {
			continue
		}
		for _, dir := range dirs {
			found := slices.DeleteFunc(slices.Clone(candidates), func(file string) bool { return !v.matches(dir, file) })
			if len(found) == 0 || x.folder(v) == "" && !x.mayRun(v.script, dir) {
				continue
			}
			// Where the files go by the names of roots, each root has its own.
			if own := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return !isNamedAfter(file, dir) }); len(own) > 0 {
				found = own
			}
			for _, file := range found {
				if !slices.Contains(claims[file], claim{dir, v.shared}) {
					claims[file] = append(claims[file], claim{dir, v.shared})
				}
			}
		}
	}
	return claims
}

func isNamedAfter(file, dir string) bool {
	stem, _, _ := strings.Cut(file, ".tfvars")
	return layout.HasFolder(stem, path.Base(dir))
}

// guessClaims finds the root that a file is named after, or else the only one that declares nearly all that it sets.
// Failing that, it stays with the module above it, if there is one.
func (x *index) guessClaims(file, owner string, roots []string) []claim {
	var named, fitting []claim
	for _, dir := range roots {
		if share := x.share(dir, file); owner != "" && !tree.Within(owner, dir) || layout.IsExample(path.Dir(file)) || root.IsSharedValues(file) {
			continue
		} else if (share >= 0.5 || len(x.setIn(file)) == 0) && isNamedAfter(file, dir) {
			named = append(named, claim{root: dir})
		} else if share >= 0.8 && len(x.setIn(file)) > 1 {
			fitting = append(fitting, claim{root: dir})
		}
	}
	switch {
	case len(named) == 1:
		return named
	case len(fitting) == 1:
		return fitting
	case owner != "":
		return []claim{{root: owner}}
	default:
		return nil
	}
}

// linkedClaims gives a file that lies below a folder of variables, and fits them, to the further roots that link to those.
func (x *index) linkedClaims(file string, claimed []claim, roots []string) (further []claim) {
	if root.IsSharedValues(file) || slices.ContainsFunc(claimed, func(c claim) bool { return isNamedAfter(file, c.root) }) {
		return nil
	}
	for _, dir := range layout.Above(file) {
		if x.graph().folders[dir] == nil || len(x.setIn(file)) < 2 || x.share(dir, file) < 0.8 {
			continue
		}
		for _, name := range slices.DeleteFunc(x.Tree.List(dir), func(name string) bool { return !module.IsSourceFile(name) }) {
			for _, alias := range x.Tree.Aliases(name) {
				c := claim{root: path.Dir(alias)}
				isNew := !slices.ContainsFunc(slices.Concat(claimed, further), func(other claim) bool { return other.root == c.root })
				if isNew && slices.Contains(roots, c.root) && x.share(c.root, file) >= 0.8 {
					further = append(further, c)
				}
			}
		}
	}
	return further
}

func (x *index) setIn(file string) []string {
	if names, known := x.assigned.Load(file); known {
		return names.([]string) //nolint:forcetypeassert // Nothing else is stored.
	}
	var names []string
	if parsed, err := module.ParseFile(x.Env, file); err == nil && parsed.Body != nil {
		names = slices.Collect(maps.Keys(parsed.Body.Attributes))
	}
	x.assigned.Store(file, names)
	return names
}

// share is the part of a file's variables that a folder declares.
func (x *index) share(dir, file string) float64 {
	names, declared := x.setIn(file), 0
	for _, name := range names {
		if x.graph().folders[dir].variables[name] {
			declared++
		}
	}
	return float64(declared) / float64(max(len(names), 1))
}

// valuesOf returns a root's .tfvars files, those of them that lie outside it, and those that every environment gets.
func (x *index) valuesOf(dir string) (files, borrowed, shared []string) {
	for _, file := range slices.Sorted(maps.Keys(x.claims())) {
		for _, c := range x.claims()[file] {
			if c.root != dir {
				continue
			}
			if files = append(files, file); x.owner(file) != dir {
				borrowed = append(borrowed, file)
			}
			if c.shared {
				shared = append(shared, file)
			}
		}
	}
	return slices.Compact(files), borrowed, shared
}
