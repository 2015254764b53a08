package kubernetes

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/helmfile"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// declarations says, from their text alone, which files may hold a deployer that names a path.
// Only what holds those files is then built, to see what they really deploy.
type declarations struct {
	files, helmfiles []string
	folders, tails   pathIndex
}

// pathIndex maps paths, and patterns of paths, to files.
type pathIndex struct{ exact, patterns map[string][]string }

func (p *pathIndex) add(names []string, file string) {
	if p.exact == nil {
		p.exact, p.patterns = map[string][]string{}, map[string][]string{}
	}
	for _, name := range names {
		into := p.exact
		if strings.Contains(name, "*") {
			into = p.patterns
		}
		if n := len(into[name]); n == 0 || into[name][n-1] != file {
			into[name] = append(into[name], file)
		}
	}
}

func (p *pathIndex) find(names []string) []string {
	var files []string
	for _, name := range names {
		files = append(files, p.exact[name]...)
	}
	for pattern, holders := range p.patterns {
		if slices.ContainsFunc(names, func(name string) bool { return deploy.Matches(strings.ReplaceAll(pattern, "**/", "*"), name) }) {
			files = append(files, holders...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// suspects are the files that may hold a deployer or be a helmfile, on either side.
type suspects []string

func findSuspects(change *tree.Change) (files suspects) {
	for name, text := range change.Texts(func(name string) bool { return format.IsDeployedYAML(name) || path.Ext(name) == ".gotmpl" }) {
		if deploy.Mentioned(text) || bytes.Contains(text, []byte("releases:")) {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (x *index) findDeclarations() *declarations {
	d := &declarations{}
	for _, file := range format.Shared(x.Cache, func() suspects { return findSuspects(x.Run.Change) }) {
		if text, _ := x.Tree.Text(file); source.IsYAML(file) && deploy.Mentioned(text) {
			paths := format.Cached(x.Cache, text, func() deploy.Paths { return deploy.PathsIn(text) })
			d.files = append(d.files, file)
			d.folders.add(paths.Folders, file)
			d.tails.add(paths.Tails, file)
		} else if helmfile.Is(x.Tree, file) {
			d.helmfiles = append(d.helmfiles, file)
		}
	}
	return d
}

// deploying returns the files that may deploy a path, or a folder above it.
func (d *declarations) deploying(name string) []string {
	return d.folders.find(append(layout.Above(name), name))
}

// naming returns the files that may name some files of values or components.
func (d *declarations) naming(names []string) []string {
	var tails []string
	for _, name := range names {
		for found := true; found; _, name, found = strings.Cut(name, "/") {
			tails = append(tails, name)
		}
	}
	return d.tails.find(tails)
}

// readersOf returns the files of deployers that may refer to a ConfigMap, Secret, project or chart source that a file defines.
func (x *index) readersOf(file string) []string {
	var names, marks []string
	for _, dir := range append(x.graph.naming(file), path.Dir(file)) {
		if f := x.graph.file(dir); f != nil {
			names, marks = append(names, f.Generates()...), []string{"From"}
		}
	}
	if text, _ := x.Tree.Text(file); len(x.declared().files) > 0 && source.IsYAML(file) && manifest.LooksLikeManifest(text) {
		for _, o := range x.objectsIn(file) {
			if mark := givers[o.Kind]; mark != "" {
				names, marks = append(names, o.Name), append(marks, mark)
			} else if x.Fetcher != nil && strings.HasSuffix(o.Kind, "Repository") {
				names, marks = append(names, o.Name), append(marks, o.Kind)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return x.declaring(marks, names)
}

// declaring returns the files of deployers whose text has one of the marks and one of the names.
func (x *index) declaring(marks, names []string) []string {
	return slices.DeleteFunc(slices.Clone(x.declared().files), func(name string) bool {
		text, _ := x.Tree.Text(name)
		has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
		return !slices.ContainsFunc(marks, has) || !slices.ContainsFunc(names, has)
	})
}

func (x *index) objectsIn(file string) []*model.Object {
	docs, _ := x.YAML(file) // The target that holds the file reports its faults.
	return manifest.Objects(file, docs)
}

// isOrigin reports whether a repository is plainly this one: by its URL, or as the one that Flux was bootstrapped from.
func (x *index) isOrigin(repository string) bool {
	return repository == deploy.OwnSource || slices.ContainsFunc(x.Run.Remotes, func(url string) bool { return deploy.Normalise(url) == repository })
}

// isOwn also takes a repository for this one when most of the folders that are deployed from it are here.
func (x *index) isOwn(repository string) bool {
	return x.isOrigin(repository) || x.votes()[repository] > 0
}

// isHere reports whether a path of some repository means the one that this repository has.
// A name of one step, such as deploy, is too common to prove that alone.
func (x *index) isHere(repository, name string) bool {
	return x.isOrigin(repository) || strings.Contains(name, "/") || name != "." && x.votes()[repository] >= 0 || x.isOwn(repository)
}

// countVotes gives each repository one for each of its deployed folders that is here, less one for each that is not.
func (x *index) countVotes() map[string]int {
	votes := map[string]int{}
	for _, file := range x.declared().files {
		for _, o := range x.objectsIn(file) {
			if template := o.Get("spec", "template", "spec"); o.Kind == "ApplicationSet" {
				o.Kind, o.Body = "Application", map[string]any{"spec": template.Value}
			}
			for _, s := range deploy.Sources(o) {
				if strings.Contains(s.Dir(), "/") && x.Tree.IsDir(s.Dir()) {
					votes[s.Repository]++
				} else if strings.Contains(s.Dir(), "/") {
					votes[s.Repository]--
				}
			}
		}
	}
	return votes
}

// searchesHere reports whether a git generator searches this repository. Either side may show that it does.
func (x *index) searchesHere(repository string, patterns []string) bool {
	return x.isOrigin(repository) || slices.ContainsFunc(patterns, func(pattern string) bool {
		top, _ := doublestar.SplitPattern(pattern)
		return top != "." && (x.Tree.IsDir(top) || x.other().Tree.IsDir(top)) && x.isHere(repository, top)
	}) || x.isOwn(repository)
}
