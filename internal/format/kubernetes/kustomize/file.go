// Package kustomize builds overlays in a worker, and traces every built value back to the line that wrote it.
package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/yamldoc"
)

var fileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsKustomization reports whether a path has one of the names that kustomize looks for.
func IsKustomization(name string) bool {
	return slices.Contains(fileNames, name[strings.LastIndexByte(name, '/')+1:])
}

// FileIn returns the kustomization of a folder, or "".
func FileIn(t *tree.Tree, dir string) string {
	for _, name := range fileNames {
		if file := path.Join(dir, name); t.IsFile(file) {
			return file
		}
	}
	return ""
}

// File is a parsed kustomization.
type File struct {
	Path string
	Dir  string
	// Err is an error of format.Env.YAML.
	Err error

	top   yamldoc.Cursor
	value map[string]any
	named func() map[string]bool
	// amended is set when a deployer has edited it, and generated when the folder has none of its own.
	amended, generated bool
}

// Read parses the kustomization of a folder. It returns nil when there is none.
func Read(env format.Env, dir string) *File {
	name := FileIn(env.Tree, dir)
	if name == "" {
		return nil
	}
	docs, err := env.YAML(name)
	f := &File{Path: name, Dir: dir, Err: err}
	f.named = sync.OnceValue(func() map[string]bool { return f.findNamed(env.Tree) })
	if len(docs) > 0 {
		f.top = docs[0].In(name)
		f.value, _ = docs[0].Value.(map[string]any)
	}
	return f
}

// IsComponent reports whether the file is a Component, which is never built alone.
func (f *File) IsComponent() bool { return f.top.Get("kind").Text() == "Component" }

// IsForeign reports whether the file only has the name, as when it holds a Flux Kustomization.
func (f *File) IsForeign() bool {
	version := f.top.Get("apiVersion").Text()
	return version != "" && !strings.HasPrefix(version, "kustomize.config.k8s.io/")
}

// ReadsUnlisted reports whether the build can read files below the folder that the file does not name.
func (f *File) ReadsUnlisted() bool {
	return slices.ContainsFunc([]string{"generators", "transformers", "helmCharts"}, func(field string) bool { return f.top.Get(field).Exists() })
}

// ListsFolders reports whether the file gathers the folders below it.
func (f *File) ListsFolders(t *tree.Tree) bool {
	return slices.ContainsFunc(f.references(), func(ref reference) bool {
		return ref.field == "resources" && path.Dir(f.join(ref.text)) == f.Dir && t.IsDir(f.join(ref.text))
	})
}

// reference is a path that a kustomization names.
type reference struct {
	at    yamldoc.Cursor
	field string
	// text is the path as written.
	text string
}

func (f *File) references() []reference {
	var refs []reference
	add := func(field string, cursors ...yamldoc.Cursor) {
		for _, c := range cursors {
			text := c.Text()
			if _, file, keyed := strings.Cut(text, "="); keyed && strings.HasSuffix(field, "Generator") {
				text = file
			}
			if text != "" && !isInline(text) {
				refs = append(refs, reference{c, field, text})
			}
		}
	}
	for _, field := range []string{"resources", "bases", "components", "patchesStrategicMerge", "crds", "configurations", "generators", "transformers", "validators"} {
		add(field, f.top.Get(field).Items()...)
	}
	for _, field := range []string{"patches", "patchesJson6902", "replacements"} {
		for _, entry := range f.top.Get(field).Items() {
			add(field, entry, entry.Get("path"))
		}
	}
	for _, field := range []string{"configMapGenerator", "secretGenerator"} {
		for _, entry := range f.top.Get(field).Items() {
			add(field, slices.Concat(entry.Get("files").Items(), entry.Get("envs").Items(), []yamldoc.Cursor{entry.Get("env")})...)
		}
	}
	for _, entry := range f.top.Get("helmCharts").Items() {
		add("helmCharts", append(entry.Get("additionalValuesFiles").Items(), entry.Get("valuesFile"))...)
	}
	add("helmGlobals", f.top.Get("helmGlobals", "chartHome"))
	add("openapi", f.top.Get("openapi", "path"))
	return refs
}

// IsSeparator reports whether a character stands between the paths of a kustomization.
func IsSeparator(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',[]{}=`, r) }

// Names reports whether the file names a file or folder, given as a path from the repository root.
func (f *File) Names(name string) bool { return f.named()[name] }

// findNamed takes each word of a file that does not parse, or its bases would pass for overlays.
func (f *File) findNamed(files *tree.Tree) map[string]bool {
	named := map[string]bool{}
	for _, ref := range f.references() {
		named[f.join(ref.text)] = true
	}
	if text, _ := files.Text(f.Path); f.Err != nil {
		for word := range strings.FieldsFuncSeq(string(text), IsSeparator) {
			named[f.join(word)] = true
		}
	}
	return named
}

func (f *File) join(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(f.Dir, name)
}

func isInline(text string) bool {
	return strings.Contains(text, "\n") || strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

var remoteReference = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*::?//|git::|gh:|[\w.-]+@[\w.-]+[:/]|(github|gitlab)\.com[:/]|bitbucket\.org/)|\?(ref|version)=|\.git//`)

// isRemote reports whether kustomize would fetch a reference. It makes that test before it looks on disk.
func isRemote(text string) bool { return remoteReference.MatchString(text) }

var urlCredentials = regexp.MustCompile(`//[^/@]*@|[?&](?i:[\w-]*(token|key|sig|signature|secret|password))=[^&]*`)

// showRemote drops what could be a credential from a remote reference.
func showRemote(text string) string {
	return urlCredentials.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "//") {
			return "//"
		}
		return ""
	})
}

func isUnreadable(err error) bool {
	return errors.Is(err, tree.ErrUnreadable) && !errors.Is(err, fs.ErrNotExist)
}

// Generates returns the names of the ConfigMaps and Secrets that the file generates.
func (f *File) Generates() []string {
	var names []string
	for _, entry := range slices.Concat(f.top.Get("configMapGenerator").Items(), f.top.Get("secretGenerator").Items()) {
		names = append(names, entry.Get("name").Text())
	}
	return names
}
