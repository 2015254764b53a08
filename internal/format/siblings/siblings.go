// Package siblings reads the values that a change writes beside those that stand near them: in the same place of other
// environments and instances, and wherever the repository defines or uses the same kind of name.
//
// It compares files as they are written, in YAML or HCL, so it builds nothing and knows no tool's units.
package siblings

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// Format has no units of its own.
var Format = format.Format{Relate: relate}

const (
	// maxEdits bounds the changed files that are compared, maxFresh the new values of each, and maxSiblings all that is read for them.
	maxEdits    = 40
	maxFresh    = 200
	maxSiblings = 200
	maxSamples  = 3
)

func relate(r *format.Run, pairs []*model.Pair) {
	if r.Linting {
		return
	}
	readers := map[string][]*model.Pair{}
	for _, p := range pairs {
		for i := 0; p.Part == model.Reached && p.After != nil && i < len(p.After.Files); i++ {
			if name := p.After.Files[i]; r.Change.Changed(name) {
				readers[name] = append(readers[name], p)
			}
		}
	}
	c, edits := newComparison(r), 0
	for _, name := range r.Change.Files {
		// What serves tests is often odd on purpose.
		if len(readers[name]) == 0 || !c.counts(name) || layout.IsTest(path.Dir(name)) && layout.Environment(name) == "" {
			continue
		}
		if edits++; edits > maxEdits {
			return
		}
		found := c.slips(name)
		found.Twins = slices.DeleteFunc(found.Twins, func(t model.NearTwin) bool { return isLinked(readers[name], t.Name) })
		found.Renames = slices.DeleteFunc(found.Renames, func(n model.LeftName) bool { return isLinked(pairs, n.Old) })
		for _, p := range readers[name] {
			s := &p.Changes.Slips
			s.Odd, s.Twins = append(s.Odd, found.Odd...), append(s.Twins, found.Twins...)
			s.Renames, s.Sources = append(s.Renames, found.Renames...), append(s.Sources, found.Sources...)
		}
	}
}

// isLinked reports whether the links between built objects already have something against a name or a label.
func isLinked(pairs []*model.Pair, name string) bool {
	return slices.ContainsFunc(pairs, func(p *model.Pair) bool {
		if p.Is.Links == nil {
			return false
		}
		links := p.Is.Links()
		return slices.ContainsFunc(links.References, func(r model.Reference) bool { return r.Clue != nil && r.Name == name }) ||
			slices.ContainsFunc(links.Selectors, func(s model.Selection) bool {
				return s.Clue != nil && slices.Contains(strings.Split(s.Selector, ","), name)
			})
	})
}

// comparison is the state of one review.
type comparison struct {
	change     *tree.Change
	base, head reader
	// counts reports whether a file is one to compare, and files lists those of the head.
	counts   func(name string) bool
	files    func() []string
	searched map[search]matches
	siblings map[string]bool
}

func newComparison(r *format.Run) *comparison {
	c := &comparison{
		change: r.Change, base: reader{r.Base.Env, map[string]*sheet{}}, head: reader{r.Head.Env, map[string]*sheet{}},
		searched: map[search]matches{}, siblings: map[string]bool{},
	}
	c.counts = func(name string) bool {
		return isReadable(name) && !layout.Ignored(name) && !layout.IsArchive(path.Dir(name)) && !r.Settings.Exclude.Cover(name)
	}
	c.files = sync.OnceValue(func() []string { return r.Head.Tree.Find(".", c.counts) })
	return c
}

// afford reads some siblings, or none once the review has read its share.
func (c *comparison) afford(names []string) []*sheet {
	if len(c.siblings) > maxSiblings && slices.ContainsFunc(names, func(name string) bool { return !c.siblings[name] }) {
		return nil
	}
	for _, name := range names {
		c.siblings[name] = true
	}
	return c.head.all(names)
}

func (c *comparison) slips(file string) model.Slips {
	e := c.edit(file)
	if len(e.fresh) == 0 {
		return model.Slips{}
	}
	s := model.Slips{Twins: c.nearTwins(e), Renames: c.renames(e), Sources: c.mistakenSources(e)}
	s.Odd = slices.DeleteFunc(c.oddValues(e), func(o model.OddValue) bool {
		return slices.ContainsFunc(s.Twins, func(t model.NearTwin) bool { return t.Name == o.Text })
	})
	return s
}

// edit is a changed file.
type edit struct {
	*sheet
	old *sheet
	// fresh are the values that only the head has, apart from new versions, and gone those that only the base has.
	fresh, gone []value
}

func (c *comparison) edit(file string) edit {
	e := edit{sheet: c.head.sheet(file), old: &sheet{}}
	if name, existed := c.change.OldName(file); existed {
		e.old = c.base.sheet(name)
	}
	e.gone = e.old.without(e.sheet)
	fresh := e.without(e.old)
	e.fresh = slices.DeleteFunc(fresh[:min(len(fresh), maxFresh)], func(v value) bool { return isBump(v, e.gone) })
	return e
}

// without returns the values that another sheet lacks in their place.
func (s *sheet) without(other *sheet) []value {
	has := make(map[[2]string]bool, len(other.values))
	for _, v := range other.values {
		has[[2]string{v.place, v.text}] = true
	}
	return slices.DeleteFunc(slices.Clone(s.values), func(v value) bool { return has[[2]string{v.place, v.text}] })
}

// isBump reports whether a value is an image or a version, or differs from the one that it replaces only in a version.
func isBump(v value, gone []value) bool {
	field := strings.ToLower(v.field(0))
	if slices.ContainsFunc([]string{"image", "imagename", "tag", "version", "digest", "revision"}, func(end string) bool { return strings.HasSuffix(field, end) }) {
		return true
	}
	return slices.ContainsFunc(gone, func(old value) bool {
		if old.place != v.place {
			return false
		}
		was, is := difference(old.text, v.text)
		return isVersion(strings.ReplaceAll(was+" "+is, "sha256", "")) && (len(is) > 2 || strings.Contains(v.text, "."+is) || strings.Contains(v.text, is+"."))
	})
}

func samples(values []value) []model.Written {
	var all []model.Written
	for _, v := range values[:min(len(values), maxSamples)] {
		all = append(all, v.written())
	}
	return all
}
