// Package embedded parses the files and scripts that values hold, whatever format deploys them.
// It parses only the texts that a change alters.
package embedded

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Format has no units of its own. It comes after those whose values it reads.
var Format = format.Format{Relate: relate}

// maxNesting bounds the YAML files that are opened inside each other.
const maxNesting = 3

func relate(r *format.Run, pairs []*model.Pair) {
	for _, p := range pairs {
		if p.Part != model.Reached || p.After == nil || !r.Linting && !p.Comparable() {
			continue
		}
		old, current := sides(p, r.Linting)
		for _, e := range edits(r.Head.Cache, old, current, 1) {
			for _, found := range e.problems() {
				if fault, ok := place(r, p.After, e, found); ok && !isRejected(p.Is.Faults, fault.At) {
					p.Is.EmbeddedFaults = append(p.Is.EmbeddedFaults, fault)
				}
			}
			if e.before != nil {
				for _, found := range (edit{e.after, e.before}).problems() {
					p.Was.EmbeddedFaults = append(p.Was.EmbeddedFaults, describe(r, e.before, found, e.before.at.Locate()))
				}
			}
		}
	}
}

// isRejected reports whether the format's own tool already refuses the line of a site.
func isRejected(faults []model.Fault, at model.Site) bool {
	line := at.Locate()[0]
	return slices.ContainsFunc(faults, func(f model.Fault) bool {
		return slices.ContainsFunc(f.At.Locate(), func(r source.Range) bool { return r.File == line.File && r.Line == line.Line })
	})
}

// sides returns the texts of whatever may differ in a pair.
func sides(p *model.Pair, linting bool) (old, current []text) {
	add := func(texts []text, objects ...*model.Object) []text {
		for _, o := range objects {
			if o != nil && o.Kind != "CustomResourceDefinition" {
				texts = append(texts, gather(o.Root())...)
			}
		}
		return texts
	}
	if linting {
		current = add(current, p.After.Objects...)
	}
	for _, c := range p.Changes.Objects {
		old, current = add(old, c.Before), add(current, c.After)
	}
	for _, forecast := range p.Forecasts {
		for _, c := range forecast.Changes {
			if len(c.Instances) > 0 && c.Instances[0].After != nil && c.At.Object != nil {
				old = append(old, gather(model.Node{At: c.At, Value: c.Instances[0].Before})...)
				current = append(current, gather(model.Node{At: c.At, Value: c.Instances[0].After})...)
			}
		}
	}
	return add(old, p.Was.Excerpts...), add(current, p.Is.Excerpts...)
}

// edit is a text that the change alters. before is nil for a new one.
type edit struct{ before, after *parsed }

// edits pairs and parses the texts that differ, and those inside them.
func edits(cache *format.Cache, old, current []text, depth int) []edit {
	seen, stays := map[string]bool{}, map[string]bool{}
	for _, t := range current {
		stays[t.id+t.content] = true
	}
	replaced := map[string][]text{}
	for _, t := range old {
		if seen[t.content] = true; !stays[t.id+t.content] {
			replaced[t.id] = append(replaced[t.id], t)
		}
	}
	var all []edit
	for _, t := range current {
		if seen[t.content] {
			continue
		}
		seen[t.content] = true
		var e edit
		language := declared(t)
		if earlier := replaced[t.id]; len(earlier) > 0 {
			was := earlier[0]
			replaced[t.id] = earlier[1:]
			if language == "" {
				language = inferred(cache, was, t)
			}
			e.before = parse(cache, was, language)
		}
		if e.after = parse(cache, t, language); e.after == nil {
			continue
		}
		all = append(all, e)
		if depth < maxNesting && (e.before == nil || e.before.isWhole()) {
			all = append(all, edits(cache, e.before.inner(), e.after.inner(), depth+1)...)
		}
	}
	return all
}

// parsedBefore reports whether the base proves that the text is meant to parse. Other directives may explain any difference.
func (e edit) parsedBefore() bool {
	return e.before != nil && e.before.isWhole() && e.before.directives == e.after.directives
}

// problems returns what is wrong with a text, and was not before.
func (e edit) problems() []problem {
	return slices.DeleteFunc(slices.Clone(e.after.problems), func(p problem) bool {
		switch {
		case e.after.isOpenAt(p):
			return true
		case p.isSyntax():
			return !e.parsedBefore() && (e.before != nil && !e.before.isWhole() || p.tolerated || e.after.directives != "")
		case e.before != nil && slices.ContainsFunc(e.before.problems, func(old problem) bool { return old.identity() == p.identity() }):
			return true
		default:
			// A text that did not parse can hide its other faults, and the branches of a template can repeat or complete each other.
			return e.before != nil && !e.before.isWhole() || strings.Contains(p.name, filler) || e.after.directives != "" && (p.repeats != "" || !e.parsedBefore())
		}
	})
}
