package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// forecast works out what the change does to the resources of each of a root's deployments.
func forecast(r *format.Run, p *model.Pair) {
	none := &model.Module{}
	before, after := cmp.Or(p.Was.Terraform, none), cmp.Or(p.Is.Terraform, none)
	if p.Before != nil && p.After != nil && (len(before.Deployments) == 0) != (len(after.Deployments) == 0) {
		p.Is.Gaps = append(p.Is.Gaps, model.Gap{Code: model.NeedsPlan, ID: "role", Quiet: true, Reason: "it is a root on only one side of the change, so its resources are not compared"})
		return
	}
	restarts := compareStates(p, before, after)
	for _, sides := range pairDeployments(before.Deployments, after.Deployments) {
		if p.Before != nil && p.After != nil && !isReached(r, p, sides) {
			continue
		}
		f := &forecaster{Pair: p, secrets: r.Head.Secrets, old: evaluate(sides[0]), next: evaluate(sides[1]), restarts: restarts}
		f.forecast.Variant = cmp.Or(sides[1], sides[0]).Name
		if f.run(); len(f.forecast.Changes)+len(f.forecast.Outputs) > 0 {
			p.Forecasts = append(p.Forecasts, f.forecast)
		}
		f.audit()
		for _, side := range []*model.Configuration{f.old, f.next} {
			files, gaps := side.Finish()
			p.Files = append(p.Files, files...)
			for _, gap := range gaps {
				if !slices.ContainsFunc(p.Is.Gaps, func(g model.Gap) bool { return g.Reason == gap.Reason }) && (side == f.next || gap.Hides != 0) {
					gap.Quiet, gap.ID = gap.Code != model.Limit, gap.Reason
					p.Is.Gaps = append(p.Is.Gaps, gap)
				}
			}
		}
		if sides[0] != nil && sides[1] != nil && sides[1].Defaulted {
			f.missDormant(before, after)
		}
	}
	missConduct(p, before, after)
	missReaders(p)
	p.Changes.Terraform.Resources = forRules(p, r.Head.Secrets)
}

func evaluate(d *model.Deployment) *model.Configuration {
	if d == nil {
		return &model.Configuration{Rename: func(map[string]string) {}, Finish: func() ([]string, []model.Gap) { return nil, nil }}
	}
	return d.Evaluate()
}

// pairDeployments goes by name. One that loses its name where another gains one is the same.
func pairDeployments(before, after []model.Deployment) [][2]*model.Deployment {
	var pairs [][2]*model.Deployment
	var gone, added []*model.Deployment
	for i := range after {
		if j := slices.IndexFunc(before, func(d model.Deployment) bool { return d.Name == after[i].Name }); j >= 0 {
			pairs = append(pairs, [2]*model.Deployment{&before[j], &after[i]})
		} else {
			added = append(added, &after[i])
		}
	}
	for j := range before {
		if !slices.ContainsFunc(after, func(d model.Deployment) bool { return d.Name == before[j].Name }) {
			gone = append(gone, &before[j])
		}
	}
	if len(gone) == 1 && len(added) > 0 && (len(added) == 1 || gone[0].Name == "") {
		pairs, gone, added = append(pairs, [2]*model.Deployment{gone[0], added[0]}), nil, added[1:]
	}
	for _, d := range added {
		pairs = append(pairs, [2]*model.Deployment{nil, d})
	}
	for _, d := range gone {
		pairs = append(pairs, [2]*model.Deployment{d, nil})
	}
	return pairs
}

// isReached is false when all that changes is the values of other deployments.
func isReached(r *format.Run, p *model.Pair, sides [2]*model.Deployment) bool {
	return sides[0] == nil || sides[1] == nil || !slices.Equal(sides[0].Values, sides[1].Values) || slices.ContainsFunc(r.Change.Files, func(file string) bool {
		reads := func(d model.Deployment) bool { return slices.Contains(d.Values, file) }
		return reads(*sides[1]) || !slices.ContainsFunc(p.Is.Terraform.Deployments, reads)
	})
}

// compareStates reports whether the root starts on another state, where no address of the old one matters.
func compareStates(p *model.Pair, before, after *model.Module) bool {
	if len(before.Deployments) == 0 {
		return false
	}
	old, next := before.State, after.State
	change := model.StateChange{At: next.At, Before: old.At}
	for _, b := range before.Blocks {
		if change.Before.Object == nil {
			change.Before = b.At
		}
		if !slices.Contains(change.Types, b.Type) && !isCall(b) || b.Remote {
			change.Types = append(change.Types, b.Type)
		}
	}
	if p.After == nil {
		if len(change.Types) > 0 {
			p.Changes.Terraform.States = append(p.Changes.Terraform.States, change)
		}
		return false
	}
	if old.Type != next.Type && old.Type != "" && next.Type != "" && (old.ID == "" || old.ID != next.ID) {
		change.From, change.To = "backend "+old.Type, "backend "+next.Type
	}
	for _, name := range slices.Sorted(maps.Keys(old.Place)) {
		if value, kept := next.Place[name]; kept && value != old.Place[name] && change.To == "" {
			change.At, change.From, change.To = next.At.Field(name), name+" = "+old.Place[name], name+" = "+value
		}
	}
	if change.To != "" {
		changes := &p.Changes.Terraform
		changes.States, changes.Addresses, changes.RemovedResources = append(changes.States, change), nil, nil
	}
	return change.To != ""
}

// missConduct records the edits to what steers Terraform and is no value.
func missConduct(p *model.Pair, before, after *model.Module) {
	for _, b := range after.Blocks {
		was, now := before.Conduct[b.Address], after.Conduct[b.Address]
		if was.Value != now.Value && before.Declaration != nil && before.Declaration(b.Address).Object != nil {
			p.Is.Gaps = append(p.Is.Gaps, model.Gap{
				Code: model.NeedsPlan, ID: "conduct/" + b.Address, At: b.At.Locate()[0], Covers: model.GivenEdits, Quiet: true,
				Reason: "what a changed `lifecycle`, `provisioner` or `providers` does is not worked out",
			})
		}
	}
}

// missDormant records the edits to blocks that have no instance, which may be for want of values that are set elsewhere.
func (f *forecaster) missDormant(before, after *model.Module) {
	live, old := map[string]bool{}, map[string]model.StateBlock{}
	for _, i := range slices.Concat(f.old.Instances, f.next.Instances) {
		live[i.Block] = true
	}
	for _, b := range before.Blocks {
		old[b.Address] = b
	}
	for _, b := range after.Blocks {
		if was, existed := old[b.Address]; !live[b.Address] && (!isCall(b) || b.Remote) && (!existed || !maps.Equal(was.Arguments(), b.Arguments())) {
			reason := fmt.Sprintf("`%s` has no instance under the defaults, and no file says which values are used", b.Address)
			f.miss(model.NeedsValue, "dormant", reason, &model.PlanChange{At: b.At})
		}
	}
}

// missReaders keeps a change to nothing but an output's value from passing as harmless.
func missReaders(p *model.Pair) {
	if slices.ContainsFunc(p.Forecasts, func(f model.Forecast) bool { return len(f.Changes) > 0 }) {
		return
	}
	if slices.ContainsFunc(p.Forecasts, func(f model.Forecast) bool {
		return slices.ContainsFunc(f.Outputs, func(o model.PlanField) bool { return o.From != "" && o.To != "" || len(o.Lines) > 0 })
	}) {
		p.Is.Gaps = append(p.Is.Gaps, model.Gap{Code: model.NeedsPlan, ID: "outputs", Quiet: true, Reason: "what reads its changed outputs is not followed"})
	}
}

// forRules gathers the instances of each block that change alike, in any deployment, and takes out their secrets.
// It leaves out what another rule tells as a change of address, and what is created only to take the place of its twin.
func forRules(p *model.Pair, secrets *secret.Masker) []*model.PlanChange {
	var changes []*model.PlanChange
	alike := map[string]*model.PlanChange{}
	for _, f := range p.Forecasts {
		dropped := map[string]bool{}
		for _, c := range f.Changes {
			if c.Action == model.Delete {
				dropped[c.Type+diff.Encode(c.Instances[0].Before)] = true
			}
		}
		for _, c := range f.Changes {
			instance := c.Instances[0]
			if c.Type == "" || c.Action == model.Moved || c.Action == model.Imported || c.Reason == "delete_because_no_root" || c.Action == model.Delete && isReaddressed(c, p.Changes.Terraform.Addresses) ||
				c.Action == model.Create && len(dropped) > 0 && dropped[c.Type+diff.Encode(instance.After)] {
				continue
			}
			var key strings.Builder
			fmt.Fprint(&key, c.Block, c.Action, c.Reason)
			for _, field := range c.Fields {
				fmt.Fprint(&key, field.Path, field.From, field.To, field.Lines)
			}
			first := alike[key.String()]
			if first == nil {
				first = new(*c)
				if first.Instances, first.Variants = nil, nil; first.At.Object == nil {
					first.At = c.Before
				}
				alike[key.String()], changes = first, append(changes, first)
			}
			if f.Variant != "" && !slices.Contains(first.Variants, f.Variant) {
				first.Variants = append(first.Variants, f.Variant)
			}
			if slices.Contains(first.Addresses(), instance.Address) {
				continue
			}
			if len(first.Instances) > 0 && !slices.Contains(c.Steps, string(model.Delete)) {
				instance.Before, instance.After = nil, nil
			}
			instance.Before, instance.After = concealed(instance.Before, secrets), concealed(instance.After, secrets)
			first.Instances = append(first.Instances, instance)
			first.Address = model.Summarise(first.Addresses())
		}
	}
	return changes
}

func concealed(body map[string]any, secrets *secret.Masker) map[string]any {
	if body == nil {
		return nil
	}
	shown, _ := secrets.Conceal("", body).(map[string]any)
	return shown
}

func isReaddressed(c *model.PlanChange, changes []model.AddressChange) bool {
	return slices.ContainsFunc(changes, func(a model.AddressChange) bool {
		return strings.Contains("."+c.Block+".", "."+a.From+".") &&
			(len(a.Keys) == 0 || slices.ContainsFunc(a.Keys, func(k model.KeyChange) bool { return strings.Contains(c.Address, a.From+k.From) }))
	})
}

// droppedMoves finds the moved blocks that a published module loses while callers may still hold their old addresses.
func droppedMoves(before, after *model.Module) []model.DroppedMove {
	var dropped []model.DroppedMove
	for _, m := range before.Moves {
		kept := slices.ContainsFunc(after.Moves, func(other model.Move) bool { return other.From == m.From })
		if at := after.Declaration(m.To); m.From != "" && m.To != "" && !kept && at.Object != nil && after.Role == model.PublishedModule {
			dropped = append(dropped, model.DroppedMove{At: at, From: m.From + m.FromKey, To: m.To})
		}
	}
	return dropped
}
