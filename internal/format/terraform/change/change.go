// Package change works out what a change to a Terraform module does to those who depend on it.
package change

import (
	"slices"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

// Relate compares the two sides of each root and published module.
func Relate(r *format.Run, pairs []*model.Pair) {
	for _, p := range pairs {
		if p.Continues() && p.Before.Terraform != nil && p.After.Terraform != nil {
			after := *p.Is.Terraform
			after.BrokenHops, after.BrokenCalls = slices.Clone(after.BrokenHops), slices.Clone(after.BrokenCalls)
			p.Is.Terraform, p.Is.Faults = &after, slices.Clone(p.Is.Faults)
			moduleChanges(p, &p.Changes.Terraform)
			findLostSetters(p, r.Change.Files)
			findPremature(p)
			findUnread(p, r.Change)
		}
	}
	roots := slices.DeleteFunc(slices.Clone(pairs), func(p *model.Pair) bool {
		return p.Part != model.Reached || p.Unit().Kind != model.TerraformRoot || !p.Comparable()
	})
	work := func(p *model.Pair) { forecast(r, p) }
	if r.Linting {
		work = auditAlone
	}
	if err := r.Each(r.Context, "", len(roots), func(i int) error { work(roots[i]); return nil }); err != nil {
		for _, p := range roots {
			p.Is.Gaps = append(p.Is.Gaps, model.Gap{Code: model.Bug, Reason: err.Error()})
		}
	}
}

func moduleChanges(p *model.Pair, changes *model.ModuleChanges) {
	before, after := p.Was.Terraform, p.Is.Terraform
	for i, hop := range after.BrokenHops {
		id := hop.ID()
		if j := slices.IndexFunc(before.SoundHops, func(sound model.SoundHop) bool { return sound.ID == id }); j >= 0 && !outlives(before.SoundHops[j].Rule, hop, after.Moves) {
			after.BrokenHops[i].Agreed, after.BrokenHops[i].Before = true, before.SoundHops[j].By
		}
	}
	traceRemovals(before, &p.Is)
	if before.Interface == nil || after.Interface == nil || after.Role == model.ExampleModule {
		return
	}
	changes.DroppedMoves = droppedMoves(before, after)
	changes.Addresses, changes.RemovedResources = addressChanges(before, after)
	changes.RemovedOutputs = removedOutputs(before.Interface.Outputs, after.Interface)

	old, added := byName(before.Interface.Variables), []*model.Variable{}
	for _, v := range after.Interface.Variables {
		was := old[v.Name]
		if delete(old, v.Name); was == nil {
			added = append(added, v)
			continue
		}
		if v.Required && !was.Required {
			changes.RequiredVariables = append(changes.RequiredVariables, required(after.Interface, v, model.LostDefault))
		} else if v.Required && isLeftOut(v.Name, before.Interface, after.Interface) {
			changes.RequiredVariables = append(changes.RequiredVariables, required(after.Interface, v, model.LostValue))
		}
		if narrowed, ok := narrowedVariable(was, v, after.Interface); ok {
			changes.NarrowedVariables = append(changes.NarrowedVariables, narrowed)
		} else if changed, ok := defaultChange(was, v, after.Interface); ok {
			changes.Defaults = append(changes.Defaults, changed)
		}
	}
	for _, v := range before.Interface.Variables {
		if old[v.Name] == nil {
			continue
		}
		removed := removedVariable(v, before, after)
		if i := slices.IndexFunc(added, func(next *model.Variable) bool { return isRenamed(v, next, before.Interface, after.Interface) }); i >= 0 {
			removed.After = new(declaration(after.Interface, added[i]))
			added = slices.Delete(added, i, i+1)
		}
		// While it is still used, the error that says so is the whole story.
		if slices.ContainsFunc(p.Is.Faults, func(f model.Fault) bool { return f.Lacks == "var."+v.Name }) {
			after.BrokenCalls = slices.DeleteFunc(after.BrokenCalls, func(c model.BrokenCall) bool { return c.Problem == model.IgnoredValue && c.Name == v.Name })
		} else {
			changes.RemovedVariables = append(changes.RemovedVariables, removed)
		}
	}
	for _, v := range added {
		if v.Required {
			changes.RequiredVariables = append(changes.RequiredVariables, required(after.Interface, v, model.NewVariable))
		}
	}
	if after.IsUnit {
		// A unit is its module's caller, so its inputs are checked instead.
		changes.RequiredVariables, changes.NarrowedVariables, changes.Defaults = newlyUnset(before, after), nil, nil
	}
}

// outlives reports whether a rule stays in the cloud when it leaves the source: a removed block lets go of it, or
// it was inline in a group that no longer lists any, whose rules the provider then leaves alone.
func outlives(rule *model.Object, hop model.CloudHop, after moves) bool {
	return rule != nil && (hop.Unruled && provider.Of(rule.Kind).KeepsRules || after.settles(rule.Authored))
}

// traceRemovals points whatever misses a declaration at the line that the base had it on, so that one removal is one finding.
func traceRemovals(before *model.Module, after *model.View) {
	if before.Declaration == nil {
		return
	}
	for i, f := range after.Faults {
		if f.Lacks != "" {
			after.Faults[i].Before = before.Declaration(f.Lacks)
		}
	}
	for i, c := range after.Terraform.BrokenCalls {
		if c.Lacks != "" && (c.Problem != model.DroppedAttribute || before.SoundAttributes[c.At.Object.ID]) {
			after.Terraform.BrokenCalls[i].Before = before.Declaration(c.Lacks)
		}
	}
}

func byName(variables []*model.Variable) map[string]*model.Variable {
	named := make(map[string]*model.Variable, len(variables))
	for _, v := range variables {
		named[v.Name] = v
	}
	return named
}

func declaration(i *model.Interface, v *model.Variable) model.Declaration {
	return model.Declaration{At: v.At, Name: v.Name, Required: v.Required, Setters: i.Setters(v.Name)}
}

func required(i *model.Interface, v *model.Variable, cause model.Requirement) model.RequiredVariable {
	return model.RequiredVariable{Declaration: declaration(i, v), Cause: cause, UnsetIn: i.UnsetIn(v.Name)}
}

// isLeftOut reports whether an environment newly lacks a variable that every environment's .tfvars set before.
func isLeftOut(name string, before, after *model.Interface) bool {
	return len(before.UnsetIn(name)) == 0 && len(after.UnsetIn(name)) > 0 &&
		slices.ContainsFunc(before.Setters(name), func(s model.Setter) bool { return s.Form == model.SetByValues })
}

func removedVariable(v *model.Variable, before, after *model.Module) model.RemovedVariable {
	uses := before.Interface.Uses(v.Name)
	remains := after.Interface.Declares
	return model.RemovedVariable{
		Before: declaration(before.Interface, v), Stale: after.Interface.Setters(v.Name),
		Used: len(uses.Blocks) > 0, Outlived: slices.ContainsFunc(uses.Blocks, remains),
		Repeats: slices.DeleteFunc(uses.Repeats, func(address string) bool { return !remains(address) || keepsInstances(address, before, after) }),
	}
}

// isRenamed asks for the same type, and for a like name, the same description, or the same default and uses.
func isRenamed(old, next *model.Variable, before, after *model.Interface) bool {
	if !old.Type.Equals(next.Type) {
		return false
	}
	if suggest.NearTwin(old.Name, []string{next.Name}) != "" || old.Description != "" && old.Description == next.Description {
		return true
	}
	uses := before.Uses(old.Name).Blocks
	return old.Required == next.Required && old.Default.RawEquals(next.Default) && len(uses) > 0 && slices.Equal(uses, after.Uses(next.Name).Blocks)
}

func removedOutputs(before []model.Output, head *model.Interface) []model.RemovedOutput {
	after := head.Outputs
	has := func(outputs []model.Output, name string) bool {
		return slices.ContainsFunc(outputs, func(o model.Output) bool { return o.Name == name })
	}
	var removed []model.RemovedOutput
	for _, old := range before {
		if has(after, old.Name) {
			continue
		}
		r := model.RemovedOutput{Before: model.Declaration{At: old.At, Name: old.Name}, Readers: head.Readers(old.Name)}
		r.Outlived = !old.Blank && !slices.ContainsFunc(old.Needs, func(address string) bool { return !head.Declares(address) })
		if i := slices.IndexFunc(after, func(o model.Output) bool { return o.Value == old.Value && !has(before, o.Name) }); i >= 0 {
			r.Renamed = after[i].Name
		}
		removed = append(removed, r)
	}
	return removed
}

// keepsInstances reports whether a block's count is now at least what any value could make it before.
func keepsInstances(address string, before, after *model.Module) bool {
	has := func(b model.StateBlock) bool { return b.Address == address }
	i, j := slices.IndexFunc(before.Blocks, has), slices.IndexFunc(after.Blocks, has)
	if i < 0 || j < 0 || before.Blocks[i].Most < 0 {
		return false
	}
	return before.Blocks[i].Most <= after.Blocks[j].Least || before.Blocks[i].Most == 1 && after.Blocks[j].Repeat == ""
}
