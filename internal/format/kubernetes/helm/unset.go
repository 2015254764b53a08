package helm

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
	"github.com/planreview/planreview/internal/tree"
)

// maxScopes bounds the places among a chart's values that its subcharts are followed to.
const maxScopes = 2000

var (
	action = lazy(`(?s)\{\{.*?\}\}`)
	// Comments and strings only talk of values.
	prose     = lazy("(?s)/\\*.*?\\*/|\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`")
	valuePath = lazy(`[\s({$-]\.Values((?:\.[a-z_]\w*)+)`)
	// These words make a template ready for a value that is not set.
	optional = lazy(`\b(if|with|range|default|required|coalesce|ternary|empty|or|and|hasKey|dig|merge\w*|concat)\b|:?= `)
)

// valueRead is a path that a template reads, at its first line.
type valueRead struct {
	line       int
	isOptional bool
}

// valueReads maps each path, with a dot in front, to how one file reads it.
type valueReads map[string]valueRead

func (c *chart) readsOf(f *archive.BufferedFile) valueReads {
	return format.Cached(c.env.Cache, f.Data, func() valueReads { return readsIn(f.Data) })
}

func readsIn(text []byte) valueReads {
	reads, line, done := valueReads{}, 1, 0
	for _, at := range action().FindAllIndex(text, -1) {
		line, done = line+bytes.Count(text[done:at[0]], []byte("\n")), at[0]
		if !bytes.Contains(text[at[0]:at[1]], []byte(".Values.")) {
			continue
		}
		code := prose().ReplaceAll(text[at[0]:at[1]], nil)
		for _, match := range valuePath().FindAllSubmatch(code, -1) {
			read, known := reads[string(match[1])]
			if !known {
				read.line = line
			}
			read.isOptional = read.isOptional || optional().Match(code)
			reads[string(match[1])] = read
		}
	}
	return reads
}

// scopes returns the layers of values that each part gets, under all of its aliases.
func (c *chart) scopes(parts []*part) map[*part][]model.Node {
	scopes := map[*part][]model.Node{parts[0]: slices.Clone(c.layers)}
	for _, p := range parts {
		scopes[p] = append(scopes[p], p.defaults)
		for key, sub := range p.subcharts {
			for _, layer := range scopes[p] {
				if given := layer.Get(key); given.Exists() && sub != nil && len(scopes[sub]) < maxScopes {
					scopes[sub] = append(scopes[sub], given)
				}
			}
		}
	}
	return scopes
}

// reads returns what the repository's own templates read beside the keys that their defaults declare.
func (c *chart) reads(parts []*part) (found []model.ValueRead) {
	scopes := c.scopes(parts)
	for _, p := range parts {
		for _, f := range p.files {
			if p.isLibrary || !strings.Contains(f.Name, "templates/") || path.Ext(f.Name) == ".txt" || tree.IsMounted(c.paths[f.Name]) {
				continue
			}
			reads := c.readsOf(f)
			for _, name := range slices.Sorted(maps.Keys(reads)) {
				if read, ok := p.undeclared(f, reads, name); ok {
					read.At = model.Anchor("read/"+p.name+"/"+path.Base(f.Name)+"/"+read.Name, source.At(c.paths[f.Name], reads[name].line))
					read.IsSet = slices.ContainsFunc(scopes[p], func(layer model.Node) bool { return layer.Get(strings.Split(read.Name, ".")...).Exists() })
					found = append(found, read)
				}
			}
		}
	}
	return found
}

// undeclared describes a path, up to its first key that the defaults lack. It is false where nothing speaks against that key.
func (p *part) undeclared(f *archive.BufferedFile, reads valueReads, name string) (model.ValueRead, bool) {
	steps := strings.Split(name[1:], ".")
	if _, isSubchart := p.subcharts[steps[0]]; isSubchart || steps[0] == "global" {
		return model.ValueRead{}, false
	}
	for i, key := range steps {
		siblings, _ := p.defaults.Get(steps[:i]...).Value.(map[string]any)
		if _, isDeclared := siblings[key]; isDeclared {
			continue
		}
		own := "." + strings.Join(steps[:i+1], ".")
		read := model.ValueRead{Name: own[1:], Nearest: suggest.Misspelling(key, slices.Collect(maps.Keys(siblings)))}
		isOptional := reads[name].isOptional || reads[own].isOptional
		// A file that tests for one and reads the other knows them apart, and one that fails on a key is turning away an old name.
		twin := strings.TrimSuffix(own, key) + read.Nearest
		if isOptional && (slices.ContainsFunc(slices.Collect(maps.Keys(reads)), func(other string) bool { return strings.HasPrefix(other+".", twin+".") }) || bytes.Contains(f.Data, []byte("fail "))) {
			read.Nearest = ""
		}
		return read, len(siblings) > 0 && (read.Nearest != "" || !isOptional) && !p.documents(key)
	}
	return model.ValueRead{}, false
}

// documents reports whether a key stands in a comment among the defaults, or in quotes, as in a schema or a call of set.
func (p *part) documents(key string) bool {
	return slices.ContainsFunc(p.files, func(f *archive.BufferedFile) bool {
		return bytes.Contains(f.Data, []byte(`"`+key+`"`)) || path.Base(f.Name) == "values.yaml" && slices.ContainsFunc(bytes.Split(f.Data, []byte("\n")), func(line []byte) bool {
			_, comment, _ := bytes.Cut(line, []byte("#"))
			return bytes.HasPrefix(bytes.TrimSpace(comment), []byte(key+":"))
		})
	})
}
