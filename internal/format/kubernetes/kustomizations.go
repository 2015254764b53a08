package kubernetes

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/kustomize"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// kustomizations answers which kustomizations use a path. Parsing thousands of them would cost more than a
// whole review, so it parses only those with a word that resolves to the path.
type kustomizations struct {
	env    format.Env
	climbs func() climbs
	parsed sync.Map
	// deployed reports whether the settings call a folder an overlay.
	deployed func(dir string) bool
}

// climbs maps a path to the folders whose kustomization, on either side, might name it by way of "..".
// The key "" lists them all. Any other word leads to a path below its kustomization.
type climbs map[string][]string

func newKustomizations(s *format.Side) *kustomizations {
	return &kustomizations{env: s.Env, climbs: sync.OnceValue(func() climbs {
		return format.Shared(s.Cache, func() climbs { return findClimbs(s.Run.Change) })
	})}
}

func findClimbs(change *tree.Change) climbs {
	found := climbs{}
	for file, text := range change.Texts(kustomize.IsKustomization) {
		dir := path.Dir(file)
		found[""] = append(found[""], dir)
		for at := bytes.Index(text, []byte("..")); at >= 0; at = bytes.Index(text, []byte("..")) {
			start, end := bytes.LastIndexFunc(text[:at], kustomize.IsSeparator)+1, len(text)
			if n := bytes.IndexFunc(text[at:], kustomize.IsSeparator); n >= 0 {
				end = at + n
			}
			name := path.Join(dir, string(text[start:end]))
			found[name], text = append(found[name], dir), text[end:]
		}
	}
	return found
}

// mentioning returns the folders whose kustomization might name a path.
func (k *kustomizations) mentioning(name string) []string {
	if strings.ContainsFunc(name, kustomize.IsSeparator) {
		return slices.Compact(slices.Sorted(slices.Values(k.climbs()[""])))
	}
	dirs := slices.Concat(k.climbs()[name], layout.Above(name))
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// file returns the kustomization of a folder, or nil.
func (k *kustomizations) file(dir string) *kustomize.File {
	if cached, ok := k.parsed.Load(dir); ok {
		f, _ := cached.(*kustomize.File)
		return f
	}
	f := kustomize.Read(k.env, dir)
	if f != nil && f.IsForeign() {
		f = nil
	}
	k.parsed.Store(dir, f)
	return f
}

// naming returns the folders whose kustomization names a file or folder.
func (k *kustomizations) naming(name string) []string {
	var dirs []string
	for _, alias := range append(k.env.Tree.Aliases(name), name) {
		for _, dir := range k.mentioning(alias) {
			if f := k.file(dir); f != nil && dir != name && f.Names(alias) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// users returns the folders whose kustomization reads a file, or leaves it out although it lies right there.
func (k *kustomizations) users(file string) []string {
	dirs := k.naming(file)
	for i, dir := range layout.Above(file) {
		f := k.file(dir)
		beside := i == 0 && (source.IsYAML(file) || kustomize.IsKustomization(file))
		if f != nil && (beside || len(dirs) == 0 && f.ReadsUnlisted() && path.Ext(file) != ".md") {
			dirs = append(dirs, dir)
		}
		// A folder is named for its kustomization, which may be the very file that is gone, or as a home of charts.
		if f == nil && (i == 0 && kustomize.IsKustomization(file) || path.Base(dir) == "charts") {
			dirs = append(dirs, k.naming(dir)...)
		}
	}
	return dirs
}

func (k *kustomizations) isRoot(dir string) bool {
	f := k.file(dir)
	if f == nil || f.IsComponent() {
		return false
	}
	users := k.naming(dir)
	if len(users) == 0 || k.deployed(dir) || k.standsAlone(dir, users) {
		return true
	}
	// Members of a cycle all have users, and only a build can report it.
	above := k.above(users)
	return slices.Contains(above, dir) && !slices.ContainsFunc(above, func(user string) bool { return len(k.naming(user)) == 0 })
}

// standsAlone reports whether a kustomization that others build on is deployed itself too, as staging is under prod.
func (k *kustomizations) standsAlone(dir string, users []string) bool {
	// What gathers the folders below it deploys them already.
	users = slices.DeleteFunc(slices.Clone(users), func(user string) bool { return tree.Within(user, dir) })
	buildsOnSibling := slices.ContainsFunc(users, func(user string) bool { return tree.Within(path.Dir(dir), user) })
	return len(users) > 0 && layout.IsEnvironment(dir) && !layout.IsShared(dir) && buildsOnSibling
}

// above returns the folders together with all that include them.
func (k *kustomizations) above(dirs []string) []string {
	seen := map[string]bool{}
	for queue := slices.Clone(dirs); len(queue) > 0; queue = queue[1:] {
		if dir := queue[0]; !seen[dir] {
			seen[dir] = true
			queue = append(queue, k.naming(dir)...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}
