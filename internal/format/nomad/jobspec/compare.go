package jobspec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/planreview/planreview/internal/model"
)

// Compare uses a job's base as evidence. It returns the head's groups, with the ports marked that agreed there and no longer do.
func Compare(before, after []*model.NomadGroup) []*model.NomadGroup {
	// The variants and environments of a group count as one, so that a fault which any of them had is not news.
	bases := map[string]*model.NomadGroup{}
	for _, g := range before {
		old := cmp.Or(bases[g.Name], &model.NomadGroup{Published: map[string]string{}})
		old.Served, old.Suspects = append(old.Served, g.Served...), slices.Concat(old.Suspects, g.Suspects, g.Strays)
		old.EnvFiles, old.Unpublished = append(old.EnvFiles, g.EnvFiles...), append(old.Unpublished, g.Unpublished...)
		maps.Copy(old.Published, g.Published)
		bases[g.Name] = old
	}
	groups := slices.Clone(after)
	for n, g := range after {
		old := bases[g.Name]
		if old == nil {
			continue
		}
		g = new(*g)
		groups[n], g.Strays, g.Unpublished = g, slices.Clone(g.Strays), slices.Clone(g.Unpublished)
		for _, s := range g.Suspects {
			if s.Agreed = agreed(old, s); s.Agreed {
				g.Strays = append(g.Strays, s)
			}
		}
		for i, u := range g.Unpublished {
			task, reached := old.Published[u.Port.Label]
			u.Agreed = reached && !slices.ContainsFunc(old.Unpublished, func(was model.UnpublishedPort) bool { return was.Port.Label == u.Port.Label })
			if at, remains := u.Lists[task]; remains && u.Agreed {
				u.At, u.Task = at, task
			}
			g.Unpublished[i] = u
		}
		g.IdleTemplates = slices.Clone(g.IdleTemplates)
		for i, t := range g.IdleTemplates {
			g.IdleTemplates[i].Agreed = slices.Contains(old.EnvFiles, t.Task+"/"+t.Destination)
		}
	}
	return groups
}

// agreed reports whether a listener served its declared port at the base, or takes the place of the one that did.
func agreed(base *model.NomadGroup, s model.StrayListener) bool {
	sameFlag := func(old model.StrayListener) bool { return old.Task == s.Task && old.Listens.Name == s.Listens.Name }
	replaces := !s.Busy && !sidePort.MatchString(s.Listens.Name) && !slices.ContainsFunc(slices.Concat(base.Served, base.Suspects), sameFlag)
	return slices.ContainsFunc(base.Served, func(old model.StrayListener) bool {
		return old.Task == s.Task && old.Declared.Label == s.Declared.Label && (sameFlag(old) || replaces && !sidePort.MatchString(old.Listens.Name))
	}) && !slices.ContainsFunc(base.Suspects, func(old model.StrayListener) bool {
		return sameFlag(old) && old.Declared.Label == s.Declared.Label
	})
}
