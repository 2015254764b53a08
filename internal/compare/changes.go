package compare

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
)

// FillChanges works out each pair's changes. An object that moves from one target to another is one object.
func FillChanges(pairs []*model.Pair) {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p *model.Pair) bool {
		return p.Part != model.Reached || !p.Comparable() || p.Regrouped && p.After != nil && p.After.Standing.IsLeftOut()
	})
	ids, lone := map[*model.Object]string{}, map[*model.Object]bool{}
	for _, p := range pairs {
		maps.Copy(ids, pairingIDs(p))
		markUnrendered(lone, p.Before, p.After)
		markUnrendered(lone, p.After, p.Before)
	}
	idOf := func(o *model.Object) string { return cmp.Or(ids[o], o.ID) }
	objects := match(pairs, func(t *model.Target) []*model.Object {
		return slices.DeleteFunc(slices.Clone(t.Objects), func(o *model.Object) bool { return lone[o] })
	}, idOf)
	jobs := match(pairs, func(t *model.Target) []*model.Object { return t.Jobs }, idOf)
	containers := match(pairs, func(t *model.Target) []*ownedContainer {
		return slices.DeleteFunc(defaultContainers(t, idOf), func(c *ownedContainer) bool { return lone[c.workload.At.Object] })
	}, func(c *ownedContainer) string { return c.id })
	for i, p := range pairs {
		p.Changes.Releases, p.Changes.Objects, p.Jobs = releaseBumps(p), objectChanges(objects[i]), objectChanges(jobs[i])
		findSuccessors(p.Changes.Objects)
		p.Changes.Terraform.Versions = terraformVersions(p)
		for _, m := range containers[i] {
			if change, changed := containerChange(m.before, m.after); changed {
				p.Changes.Containers = append(p.Changes.Containers, change)
			}
		}
	}
	findOverridden(pairs, containers)
}

// markUnrendered marks the objects of a template that the other side lacks the values for. They neither come nor go.
func markUnrendered(lone map[*model.Object]bool, t, other *model.Target) {
	for i := 0; t != nil && other != nil && i < len(other.Gaps); i++ {
		for j := 0; other.Gaps[i].Code == model.NeedsValue && j < len(t.Objects); j++ {
			if lines := t.Objects[j].At.Locate(); len(lines) > 0 && lines[0].File == other.Gaps[i].ID {
				lone[t.Objects[j]] = true
			}
		}
	}
}

func objectChanges(matches []matched[model.Object]) []model.ObjectChange {
	var changes []model.ObjectChange
	for _, m := range matches {
		change := model.ObjectChange{Action: model.Update, Before: m.before, After: m.after}
		switch {
		case m.before == nil:
			change.Action = model.Create
		case m.after == nil:
			change.Action = model.Delete
		case reflect.DeepEqual(m.before.Body, m.after.Body):
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

// findSuccessors points each deleted object at the new one that is the same as written, under another name or namespace.
func findSuccessors(changes []model.ObjectChange) {
	created := map[string]*model.Object{}
	for _, c := range changes {
		if c.Action == model.Create {
			created[c.After.Identity()] = c.After
		}
	}
	for i, c := range changes {
		if c.Action == model.Delete && created[c.Before.Identity()] != nil {
			changes[i].Successor = new(created[c.Before.Identity()].Subject())
		}
	}
}

// findOverridden lists the images that are bumped where they are written, and change in no target.
func findOverridden(pairs []*model.Pair, containers [][]matched[ownedContainer]) {
	written := func(c *ownedContainer) model.Image {
		if c == nil || c.Image.At.Object == nil || c.Image.At.Object.Written == nil {
			return model.Image{}
		}
		value := c.Image.At.Object.Written(c.Image.At.Path)
		return model.NewImage(value.At, value.Text)
	}
	deployed := map[string]bool{}
	for _, m := range slices.Concat(containers...) {
		if m.after != nil && (m.before == nil || m.before.Image.Text != m.after.Image.Text) {
			deployed[written(m.after).Text] = true
		}
	}
	for i, p := range pairs {
		for _, m := range containers[i] {
			from, to := written(m.before), written(m.after)
			if from.Repository == to.Repository && from.Tag != to.Tag && to.Tag != "" && !deployed[to.Text] && to.Tag != m.after.Image.Tag {
				p.Changes.Overridden = append(p.Changes.Overridden, model.OverriddenBump{Workload: m.after.workload.Subject, Written: to, Runs: m.after.Image})
			}
		}
	}
}

// pairingIDs returns the IDs by which the objects of a pair are matched. An object that names no namespace on one side
// may well have gone into the one that it names on the other, so both go by the ID that has it.
func pairingIDs(p *model.Pair) map[*model.Object]string {
	ids := map[*model.Object]string{}
	if p.Before == nil || p.After == nil {
		return ids
	}
	for _, sides := range [][2]*model.Target{{p.Before, p.After}, {p.After, p.Before}} {
		own, named := map[string]bool{}, map[string]string{}
		for _, o := range sides[0].Objects {
			own[o.ID] = true
		}
		for _, o := range sides[1].Objects {
			if o.Platform == model.Kubernetes && (!own[o.ID] || o.ID == o.Kind+"//"+o.Name) {
				named[o.Kind+"//"+o.Name] = o.ID
			}
		}
		for _, o := range sides[0].Objects {
			if id := named[o.ID]; id != "" {
				ids[o] = id
			}
		}
	}
	return ids
}

type matched[T any] struct{ before, after *T }

// match pairs the items of each target by ID, and then those that one target loses and another gains.
func match[T any](pairs []*model.Pair, items func(*model.Target) []*T, id func(*T) string) [][]matched[T] {
	of := func(t *model.Target) []*T {
		if t == nil {
			return nil
		}
		return items(t)
	}
	all := make([][]matched[T], len(pairs))
	lost, home := map[string][]*T{}, map[*T]model.Unit{}
	for i, p := range pairs {
		before, left := of(p.Before), map[string]*T{}
		for _, item := range before {
			left[id(item)] = item
		}
		for _, item := range of(p.After) {
			all[i] = append(all[i], matched[T]{left[id(item)], item})
			delete(left, id(item))
		}
		for _, item := range before {
			if left[id(item)] == item {
				all[i], lost[id(item)], home[item] = append(all[i], matched[T]{item, nil}), append(lost[id(item)], item), p.Before.Unit
			}
		}
	}
	moved := map[*T]bool{}
	for n, matches := range all {
		unit := pairs[n].Unit()
		for i, m := range matches {
			if m.before != nil {
				continue
			}
			// What goes from one stage or environment to another is deleted in the first.
			for _, was := range lost[id(m.after)] {
				from, to := layout.Stage(home[was].Path), layout.Stage(unit.Path)
				if (from == to || from == "" || to == "") && !layout.AreApart(home[was].Cluster, unit.Cluster) && (matches[i].before == nil || moved[matches[i].before] || home[was].Cluster == unit.Cluster) {
					matches[i].before = was
				}
			}
			moved[matches[i].before] = true
		}
	}
	for i, p := range pairs {
		unread := p.After.HidesFileOf(p.Before)
		all[i] = slices.DeleteFunc(all[i], func(m matched[T]) bool {
			return m.after == nil && (moved[m.before] || unread) || p.Regrouped && (m.before == nil || m.after == nil)
		})
	}
	return all
}

type ownedContainer struct {
	*model.Container
	workload *model.Workload
	id       string
}

var instanceKey = regexp.MustCompile(`\[[^]]*\]`)

func defaultContainers(t *model.Target, idOf func(*model.Object) string) []*ownedContainer {
	var containers []*ownedContainer
	for _, w := range t.Workloads {
		for i, c := range w.Containers {
			if w.Variant == "" {
				id := w.Kind + "/" + w.Namespace + "/" + w.Name + "/" + c.Name
				if w.At.Object != nil && w.At.Object.Platform == model.Kubernetes {
					id = idOf(w.At.Object) + w.Pod.At.Path.Pointer() + "/" + c.Name
				} else if o := w.At.Object; o != nil && o.Platform == model.Terraform {
					// Its identity follows moved blocks, and lacks the keys of its instance.
					id = o.Identity() + strings.Join(instanceKey.FindAllString(strings.ReplaceAll(o.ID, "[0]", ""), -1), "") + "/" + c.Name
				}
				containers = append(containers, &ownedContainer{&w.Containers[i], w, w.Environment + id})
			}
		}
	}
	return containers
}

func containerChange(before, after *ownedContainer) (model.ContainerChange, bool) {
	w := cmp.Or(after, before).workload
	change := model.ContainerChange{Workload: w.Subject, Platform: w.Platform, Environment: w.Environment}
	var from, to model.Image
	if before != nil {
		change.Before, from = before.Container, before.Image
	}
	if after != nil {
		change.After, to = after.Container, after.Image
	}
	change.Bump = Bump(from, to)
	return change, change.Bump != "" || before == nil || after == nil || !sameBody(before.workload.At.Object, after.workload.At.Object)
}

// sameBody is false for objects that carry no body to compare.
func sameBody(a, b *model.Object) bool {
	return a != nil && b != nil && a.Body != nil && reflect.DeepEqual(a.Body, b.Body)
}
