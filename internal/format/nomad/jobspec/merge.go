package jobspec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// merger adds the facts of a job's variants to a target, leaving out what an earlier variant has shown.
type merger struct {
	target *model.Target
	seen   map[string]bool
}

func newMerger(target *model.Target) *merger {
	m := &merger{target: target, seen: map[string]bool{}}
	for _, f := range target.Faults {
		m.repeats("fault", f.At)
	}
	return m
}

// repeats reports whether a fact has been offered before.
func (m *merger) repeats(kind string, at model.Site, details ...any) bool {
	key := kind + "\x00" + at.Identity() + fmt.Sprintln(details...)
	seen := m.seen[key]
	m.seen[key] = true
	return seen
}

func (m *merger) merge(found *model.Facts, variant string) {
	t := m.target
	t.Excerpts = append(t.Excerpts, found.Excerpts...)
	for _, f := range found.Faults {
		if !m.repeats("fault", f.At) {
			if variant != "" {
				f.Cause += " This happens when " + variant + "."
			}
			t.Faults = append(t.Faults, f)
		}
	}
	for _, c := range found.Credentials {
		if !m.repeats("credential", c.At) {
			t.Credentials = append(t.Credentials, c)
		}
	}
	for _, w := range found.Workloads {
		w.Containers = slices.DeleteFunc(w.Containers, func(c model.Container) bool {
			return m.repeats("task", c.At, signature(&c)) && variant != ""
		})
		if variant == "" || len(w.Containers) > 0 {
			t.Workloads = append(t.Workloads, w)
		}
	}
	for _, g := range found.NomadGroups {
		if m.prune(g) || variant == "" {
			t.NomadGroups = append(t.NomadGroups, g)
		}
	}
}

// prune drops what is known already, and reports whether anything is left.
func (m *merger) prune(g *model.NomadGroup) bool {
	g.Uses = slices.DeleteFunc(g.Uses, func(u model.LabelUse) bool { return m.repeats("use", u.At, u.Label, u.State) })
	g.Clashes = slices.DeleteFunc(g.Clashes, func(c model.PortClash) bool { return m.repeats("clash", c.Port.At, c.Other.At.Identity()) })
	g.Loopbacks = slices.DeleteFunc(g.Loopbacks, func(l model.Loopback) bool { return m.repeats("loopback", l.At, l.Port, l.Owner) })
	g.Strays = slices.DeleteFunc(g.Strays, func(s model.StrayListener) bool { return m.repeats("stray", s.Listens.At) })
	g.Suspects = slices.DeleteFunc(g.Suspects, func(s model.StrayListener) bool { return m.repeats("suspect", s.Listens.At, s.Declared.Label) })
	g.Unpublished = slices.DeleteFunc(g.Unpublished, func(u model.UnpublishedPort) bool { return m.repeats("unpublished", u.Port.At) })
	g.IdleTemplates = slices.DeleteFunc(g.IdleTemplates, func(t model.IdleTemplate) bool { return m.repeats("idle", t.At) })
	news := len(g.IdleTemplates) + len(g.Uses) + len(g.Clashes) + len(g.Loopbacks) + len(g.Strays) + len(g.Suspects) + len(g.Unpublished)
	for _, p := range g.Ports {
		if !m.repeats("port", p.At, p.Static.Number, p.Static.Unknown) {
			news++
		}
	}
	return news > 0
}

// signature holds all of a task that a rule can judge.
func signature(c *model.Container) string {
	var b strings.Builder
	values := slices.Concat([]model.Value{c.Image.Value}, c.Args, c.HostMounts)
	for _, v := range slices.Concat(c.Env, c.Settings) {
		values = append(values, v.Value)
	}
	for _, v := range values {
		fmt.Fprintln(&b, v.At.Identity(), v.State, v.Text)
	}
	for _, p := range c.Privileges {
		fmt.Fprintln(&b, p.Name)
	}
	return b.String()
}
