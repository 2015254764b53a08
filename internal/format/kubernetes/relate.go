package kubernetes

import (
	"bytes"
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/link"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// relate links the objects of each side, across all the units that are loaded.
func relate(r *format.Run, pairs []*model.Pair) {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p *model.Pair) bool { return p.Unit().Kind == model.PlanFile })
	var old, current []*model.Target
	for _, p := range slices.SortedStableFunc(slices.Values(pairs), func(a, b *model.Pair) int { return a.Unit().Compare(b.Unit()) }) {
		if p.Before != nil && p.Part != model.Inherited {
			old = append(old, p.Before)
		}
		if p.After != nil {
			current = append(current, p.After)
		}
	}
	before := link.NewWorld(old, nil)
	after := link.NewWorld(current, before)
	base, head, known := indexOf(r.Base), indexOf(r.Head), map[string]bool{}
	for _, p := range pairs {
		after.Follow(p.Before, p.After)
		if p.Part == model.Idle || p.Part == model.Sibling {
			continue
		}
		if p.Before != nil {
			p.Was.Sources, p.Was.Links = base.sources(p.Before, nil), func() model.Links { return before.Links(p.Before) }
		}
		if p.After != nil {
			p.Is.Sources, p.Is.Links = head.sources(p.After, base), func() model.Links { return after.Links(p.After) }
		}
		if p.Before != nil && p.After != nil {
			p.Is.GitOps = sinceBase(p.Before.GitOps, p.After.GitOps)
			p.Is.Kustomize = withEdits(r.Change, p.Before.Kustomize, p.After.Kustomize)
			p.Is.Faults = slices.Concat(p.Is.Faults, newlyUnparsed(r, p))
		}
		hidesMore := p.Before != nil && p.After.Hidden(model.AnyObject|model.Secrets) > p.Before.Hidden(model.AnyObject|model.Secrets)
		for i, c := range p.Changes.Objects {
			p.Changes.Objects[i].KnownVersion = base.usesVersionOf(c, known)
			p.Changes.Objects[i].Elsewhere = c.Action == model.Delete && (hidesMore || after.StillDefined(c.Before) || mayStillGenerate(p.After, c.Before))
		}
	}
	base.decideFates(pairs)
	findContests(pairs)
	auditValues(r, pairs)
}

// usesVersionOf reports whether an object takes up an alpha or beta API version that this side already uses.
// known remembers the answers, since each costs a search of it.
func (x *index) usesVersionOf(c model.ObjectChange, known map[string]bool) bool {
	if c.After == nil || c.Before != nil && c.Before.APIVersion == c.After.APIVersion || !strings.Contains(c.After.APIVersion, "alpha") && !strings.Contains(c.After.APIVersion, "beta") {
		return false
	}
	version := c.After.APIVersion
	if _, asked := known[version]; !asked {
		known[version] = len(x.Grep(func(text []byte) bool { return bytes.Contains(text, []byte("apiVersion: "+version)) })) > 0
	}
	return known[version]
}

// sources looks up the folders that a target's Argo CD and Flux objects name. base is nil for the base itself.
func (x *index) sources(target *model.Target, base *index) []model.Source {
	var sources []model.Source
	for _, o := range target.Objects {
		for _, source := range deploy.Sources(o) {
			fact := model.Source{
				Owner: cmp.Or(o.Generator, o).Subject(), Status: model.StatusUnknown,
				Path:     model.NewValue(deploy.Written(source.Path.At), source.Dir(), nil),
				Revision: model.NewValue(deploy.Written(source.Revision.At), source.Revision.Text(), nil),
			}
			followsMain := source.FollowsMain()
			switch _, err := x.Tree.Resolve(source.Dir()); {
			case source.Dir() == "" || err != nil || strings.Contains(source.Dir(), "*"):
			case x.Tree.IsDir(source.Dir()):
				fact.Status = model.StatusFound
			case followsMain && base != nil && base.Tree.IsDir(source.Dir()):
				fact.Status, fact.Removed = model.StatusAbsent, true
			case followsMain && (x.isOwn(source.Repository) || base != nil && base.isOwn(source.Repository)):
				// One list often serves several Argo CDs, each of which has only some of its clusters.
				if !o.Guessed || !x.hasFolderNamed(path.Base(source.Dir())) {
					fact.Status = model.StatusAbsent
				}
			}
			sources = append(sources, fact)
		}
	}
	return sources
}

func (x *index) hasFolderNamed(name string) bool {
	folder := "/" + name + "/"
	return len(x.Tree.Find(".", func(file string) bool { return strings.Contains(file, folder) })) > 0
}

// sinceBase marks the variables that the change leaves without a value, and the generators that matched before it.
func sinceBase(before, after model.GitOps) model.GitOps {
	after.Substitutions, after.Generators = slices.Clone(after.Substitutions), slices.Clone(after.Generators)
	for i, g := range after.Generators {
		after.Generators[i].Matched = slices.ContainsFunc(before.Generators, func(old model.Generator) bool { return old.Owner.Name == g.Owner.Name && old.Matches > 0 })
	}
	was, is := before.Deployer, after.Deployer
	if was == nil || is == nil || !was.Substitutes {
		return after
	}
	// A variable may have moved to whatever the change adds, or to a Secret out of sight.
	lostSource := len(is.Reads) < len(was.Reads) && !slices.ContainsFunc(is.Reads, func(name string) bool { return !slices.Contains(was.Reads, name) })
	status, old := map[string]model.Status{}, map[string]bool{}
	for _, use := range before.Substitutions {
		status[use.Name], old[use.Name+use.At.Identity()] = use.Status, true
	}
	for i, use := range after.Substitutions {
		had := status[use.Name] == model.StatusFound
		after.Substitutions[i].Habitual = use.Name != "" && status[use.Name] == model.StatusAbsent && !old[use.Name+use.At.Identity()]
		after.Substitutions[i].Lost = use.Status != model.StatusFound && (had && lostSource || (had || status[use.Name] == model.StatusUnknown) && (!is.Substitutes || use.Status == model.StatusAbsent))
	}
	return after
}

// withEdits marks the idle patches that the change rewrites, as if they did something.
func withEdits(change *tree.Change, before, after []model.KustomizeEntry) []model.KustomizeEntry {
	after = slices.Clone(after)
	sameValue := func(a, b model.Node) bool { return reflect.DeepEqual(a.Value, b.Value) }
	isWritten := func(n model.Node) bool {
		return slices.ContainsFunc(n.At.Locate(), func(lines source.Range) bool { return change.Changed(lines.File) })
	}
	for i, e := range after {
		if !slices.ContainsFunc(e.Content, isWritten) {
			continue
		}
		old := slices.DeleteFunc(slices.Clone(before), func(o model.KustomizeEntry) bool { return o.Selects != e.Selects || o.Status != model.StatusAbsent })
		after[i].Edited = len(old) > 0 && !slices.ContainsFunc(old, func(o model.KustomizeEntry) bool { return slices.EqualFunc(o.Content, e.Content, sameValue) })
	}
	return after
}
