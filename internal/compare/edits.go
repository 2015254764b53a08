package compare

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/yamldoc"
)

// YAMLParser is yamldoc.Parse, or what remembers its results.
type YAMLParser func(text []byte) ([]yamldoc.Doc, *yamldoc.Error)

// edits tells the changed files whose meaning changes from those in which only comments, layout or the name do.
type edits struct {
	*tree.Change
	parse YAMLParser
	// through maps each path under which a changed file can be read to the changed files.
	through  map[string][]string
	cosmetic map[[2]string]bool
	retags   []retag
}

func newEdits(change *tree.Change, parse YAMLParser) *edits {
	e := &edits{Change: change, parse: parse, through: map[string][]string{}, cosmetic: map[[2]string]bool{}}
	for _, name := range change.Files {
		for _, alias := range slices.Concat([]string{name}, change.Base.Aliases(name), change.Head.Aliases(name)) {
			e.through[alias] = append(e.through[alias], name)
		}
	}
	return e
}

// behind returns the changed files that some paths lead to or through, as a path does through a symlink or a submodule.
func (e *edits) behind(paths []string) map[string]bool {
	found := map[string]bool{}
	for _, name := range paths {
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			for _, changed := range e.through[name[:end]] {
				found[changed] = true
			}
		}
	}
	return found
}

// among returns the files that one of some paths leads to.
func (e *edits) among(files []string, paths ...string) []string {
	found := e.behind(paths)
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !found[name] })
}

// of returns the changed files that a pair reads, and those among them that mean something else to it now.
func (e *edits) of(p *model.Pair) (read, edited []string) {
	before, after := cmp.Or(p.Before, &model.Target{}), cmp.Or(p.After, &model.Target{})
	old, current, verbatim := e.behind(before.Files), e.behind(after.Files), e.behind(slices.Concat(before.Verbatim, after.Verbatim))
	all := e.behind(p.Files)
	maps.Copy(all, old)
	maps.Copy(all, current)
	read = slices.Sorted(maps.Keys(all))
	for _, name := range read {
		from, to := name, name
		if !e.Base.IsFile(name) && current[name] {
			if was, renamed := e.OldName(name); renamed && old[was] {
				from = was
			}
		} else if !e.Head.IsFile(name) && old[name] {
			if is, renamed := e.NewName(name); renamed && current[is] {
				to = is
			}
		}
		// The name of a file of variables decides when it is loaded.
		renamesValues := path.Base(from) != path.Base(to) && strings.Contains(path.Base(from), ".tfvars")
		if verbatim[name] || renamesValues || old[from] != current[to] && !e.isBlank(name) || !e.isCosmetic(from, to) {
			edited = append(edited, name)
		}
	}
	return read, edited
}

// isBlank finds a file that comes or goes with nothing in it but comments.
func (e *edits) isBlank(name string) bool {
	return e.Base.IsFile(name) != e.Head.IsFile(name) && e.isCosmetic(name, name)
}

// isCosmetic reports whether a file of the base and one of the head say the same.
func (e *edits) isCosmetic(from, to string) bool {
	key := [2]string{from, to}
	if same, known := e.cosmetic[key]; known {
		return same
	}
	before, oldErr := e.Base.Text(from)
	after, newErr := e.Head.Text(to)
	var same bool
	switch ext := path.Ext(to); {
	case errors.Is(oldErr, tree.ErrUnreadable) || errors.Is(newErr, tree.ErrUnreadable):
	case oldErr == nil && newErr == nil && bytes.Equal(before, after):
		same = true
	case source.IsYAML(to) || ext == ".json":
		same = e.sameData(before, after)
	case slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl", ".nomad"}, ext):
		same = slices.EqualFunc(hclWords(before), hclWords(after), bytes.Equal)
	}
	e.cosmetic[key] = same
	return same
}

// sameData is false for a template, whose actions work inside comments too.
func (e *edits) sameData(before, after []byte) bool {
	words := func(text []byte) int { return bytes.Count(text, []byte("{{")) + bytes.Count(text, []byte("#@")) }
	if words(before) != words(after) {
		return false
	}
	old, oldFault := e.parse(before)
	current, newFault := e.parse(after)
	return oldFault == nil && newFault == nil && slices.EqualFunc(old, current, func(a, b yamldoc.Doc) bool { return reflect.DeepEqual(a.Value, b.Value) })
}

// hclWords returns the tokens that carry meaning.
func hclWords(text []byte) [][]byte {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos) // What does not lex is kept as it is.
	var words [][]byte
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenEOF {
			words = append(words, token.Bytes)
		}
	}
	return words
}

// onlyRetags reports whether every changed line of a file moves an image to another tag.
func (e *edits) onlyRetags(name string, pairs []*model.Pair) bool {
	if e.retags == nil {
		e.retags, _ = retagsOf(pairs)
	}
	return len(e.retags) > 0 && onlyRetags(e.Change, name, e.retags)
}
