package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/review"
)

// ref names an object of the cluster.
type ref struct {
	kind            kind
	namespace, name string
}

// goal is an object to wait for, with what the change expects of it.
type goal struct {
	ref
	images []image
	// updates is empty for an object that is new, or only named.
	updates []update
	// target deploys it, and is "" for an object that is only named.
	target string
	// doubts say what the latest look at the object could not tell.
	doubts []string
	// backend is set for a Service that has to have ready endpoints, unless it is a load balancer.
	backend bool
}

func (g *goal) subject() string { return "`" + g.kind.name + "/" + g.name + "`" }

func (g *goal) doubt(reason string) { g.doubts = append(g.doubts, reason) }

// Plan is what to wait for. The zero Plan is empty.
type Plan struct {
	// Commit and Targets say where the change comes from. Either may be empty.
	Commit  string
	Targets []string

	goals   []goal
	skipped []Skip
}

// Empty reports whether there is nothing to wait for.
func (p *Plan) Empty() bool { return len(p.goals) == 0 }

// AddCaveat records something that is not verified, and belongs to no target.
func (p *Plan) AddCaveat(reason string) { p.skipped = append(p.skipped, Skip{Reason: reason}) }

// AddObject adds an object that is written as for kubectl, such as ingress/web.
func (p *Plan) AddObject(text string) error {
	kindName, name, _ := strings.Cut(text, "/")
	k, ok := kindNamed(kindName)
	if !ok || name == "" || strings.Contains(name, "/") {
		var names []string
		for _, k := range kinds {
			names = append(names, strings.ToLower(k.name))
		}
		return fmt.Errorf("cannot wait for %q. Write KIND/NAME, with one of %s", text, strings.Join(names, ", "))
	}
	p.goals = append(p.goals, goal{ref: ref{kind: k, name: name}, backend: k == serviceKind})
	return nil
}

// AddChange adds what a change creates or updates in one target.
func (p *Plan) AddChange(d review.Deployed) {
	for _, reason := range d.Skips {
		p.skipped = append(p.skipped, Skip{d.Path, reason})
	}
	var unchecked []string
	for _, c := range d.Changes {
		o := c.After
		k, listed := kindOf(o.APIVersion, o.Kind)
		name := o.Get("metadata", "name").Text()
		g := goal{ref: ref{k, o.Namespace, name}, target: d.Path, backend: k == serviceKind && isBackend(o, d.Objects)}
		subject := "`" + o.Kind + "/" + cmp.Or(name, o.Get("metadata", "generateName").Text()) + "`"
		for _, w := range d.Workloads {
			if w.At.Object == o {
				g.images = append(g.images, imagesOf(w, c.Before)...)
			}
		}
		switch {
		case !listed && len(g.images) == 0:
			unchecked = append(unchecked, o.Kind)
			continue
		case name == "" || model.IsUnknown(name+o.Namespace):
			p.skipped = append(p.skipped, Skip{d.Path, "the name or namespace of " + subject + " is decided when it is deployed"})
			continue
		case isFleeting(o):
			p.skipped = append(p.skipped, Skip{d.Path, subject + " is a hook, or is deleted once it has run"})
			continue
		}
		g.images = slices.DeleteFunc(g.images, func(i image) bool {
			if !i.known() {
				p.skipped = append(p.skipped, Skip{d.Path, "the image of `" + i.container + "` in " + subject + " is decided when it is deployed"})
			}
			return !i.known()
		})
		if c.Before != nil {
			g.addUpdate(c.Before, o, d.Objects)
		}
		p.goals = append(p.goals, g)
	}
	if slices.Sort(unchecked); len(unchecked) > 0 {
		p.skipped = append(p.skipped, Skip{d.Path, "there is no readiness check for `" + strings.Join(slices.Compact(unchecked), "`, `") + "`"})
	}
}

func isFleeting(o *model.Object) bool {
	annotations := o.Get("metadata", "annotations")
	return o.Get("spec", "ttlSecondsAfterFinished").Exists() || annotations.Get("helm.sh/hook").Exists() || annotations.Get("argocd.argoproj.io/hook").Exists()
}

// isBackend reports whether one of a target's routes sends traffic to a Service.
func isBackend(service *model.Object, objects []*model.Object) bool {
	return slices.ContainsFunc(objects, func(o *model.Object) bool {
		k, _ := kindOf(o.APIVersion, o.Kind)
		return slices.ContainsFunc(backendsOf(k, o.Root(), o.Namespace), func(b backend) bool {
			return b.name == service.Name && b.namespace == service.Namespace
		})
	})
}

// settled returns the goals in order, each object once, with a namespace for those that have none.
func (p *Plan) settled(namespace string) []goal {
	var goals []goal
	for _, g := range p.goals {
		g.namespace = cmp.Or(g.namespace, namespace)
		if i := slices.IndexFunc(goals, func(other goal) bool { return other.ref == g.ref }); i >= 0 {
			goals[i].images, goals[i].updates = slices.Concat(goals[i].images, g.images), slices.Concat(goals[i].updates, g.updates)
			goals[i].backend, goals[i].target = goals[i].backend || g.backend, cmp.Or(goals[i].target, g.target)
		} else {
			goals = append(goals, g)
		}
	}
	slices.SortFunc(goals, func(a, b goal) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.kind.name, b.kind.name), cmp.Compare(a.name, b.name))
	})
	return goals
}
