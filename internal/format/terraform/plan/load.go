package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/tidwall/gjson"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// Root says where a plan's source is.
type Root struct {
	Sources *Sources
	// Folders is empty when the source is not at hand. See Sources.Infer.
	Folders []string
	// IsUnit is set when Terragrunt runs it.
	IsUnit bool
}

type loader struct {
	*Document
	root    Root
	cleaner *cleaner
	// expressions holds the configuration of each block, by address.
	expressions func() map[string]gjson.Result
	gaps        []model.Gap
	// blocks holds the object that stands for each block, by address.
	blocks map[string]*model.Object
}

// Load returns a plan, without its secrets, as two targets that the caller names. The second also holds the plan's own facts.
func Load(ctx context.Context, d *Document, root Root, secrets *secret.Masker) (before, after Side) {
	known := learn(d, secrets)
	leaks := known.findLeaks(ctx, d, false)
	l := &loader{Document: d, root: root, cleaner: newCleaner(known), expressions: sync.OnceValue(d.expressions), blocks: map[string]*model.Object{}}
	for _, side := range []*Side{&before, &after} {
		side.Target, side.Cluster = &model.Target{Unit: model.Unit{Kind: model.PlanFile}}, &model.Target{}
	}
	l.readDeployed(ctx, &before, &after)
	l.addLeaks(&after.Facts, leaks)
	after.Plan = l.plan()
	for _, gap := range l.gaps {
		after.Miss(gap)
	}
	return before, after
}

func (l *loader) plan() *model.Plan {
	d := l.Document
	complete := d.sections["complete"]
	p := &model.Plan{
		At: l.site("terraform"), Errored: d.sections["errored"].Bool(), Incomplete: complete.IsBool() && !complete.Bool(),
		Changes: slices.Concat(l.group(d.changes, nil), l.invocations()), Deferred: l.group(d.deferred, nil),
		Drift: l.group(d.drift, l.relevant()), Outputs: l.outputs(), Checks: l.checks(), Errors: l.errors(),
	}
	if len(l.root.Folders) == 1 {
		p.Mismatches = l.root.Sources.mismatches(d, l.root.Folders[0], l.root.IsUnit)
	}
	for _, e := range d.changes {
		if !e.data && e.deposed == "" && e.importing == "" && !e.actions.Create() {
			p.Existing++
		}
	}
	p.Changes = l.findRenames(p.Changes)
	p.Shifts = l.findShifts(p.Changes)
	for _, c := range slices.Concat(p.Changes, p.Deferred, p.Drift) {
		c.Address = model.Summarise(c.Addresses())
		// Handing values to the rules is most of what a large plan costs, and the first instance's speak for the others.
		for i := 1; i < len(c.Instances) && !slices.Contains(c.Steps, string(model.Delete)); i++ {
			c.Instances[i].Before, c.Instances[i].After = nil, nil
		}
	}
	return p
}

// site returns the site of the block that an address names.
func (l *loader) site(text string) model.Site {
	a := parseAddress(text)
	id := a.block()
	if a.local.name == "" && len(a.calls) > 0 {
		id, a.local, a.calls = a.module(), a.calls[len(a.calls)-1], a.calls[:len(a.calls)-1]
	}
	if l.blocks[id] == nil {
		l.blocks[id] = &model.Object{ID: id, Origins: l.root.Sources.origins(l.root.Folders, a.calls, a.local.name)}
	}
	return model.Site{Object: l.blocks[id]}
}

// group gathers the instances of each block that have the same change, in the plan's order.
// keep, when set, picks the fields that matter, and an update without any is left out.
func (l *loader) group(entries []*entry, keep func(e *entry, at model.Path) bool) []*model.PlanChange {
	var changes []*model.PlanChange
	alike := map[string]*model.PlanChange{}
	for read := range l.changesOf(slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.idle() || keep != nil && !keep(e, nil) })) {
		e, c, instance := read.entry, read.change, read.instance
		if keep != nil && c.Action != model.Delete {
			if c.Fields = slices.DeleteFunc(c.Fields, func(f model.PlanField) bool { return !keep(e, f.At.Path) }); len(c.Fields) == 0 && !c.Moved {
				continue
			}
		}
		key := signature(c)
		if alike[key] == nil {
			alike[key], changes = c, append(changes, c)
			l.place(c)
		} else if c.Action == model.Update {
			instance.Before, instance.After = nil, nil // The first instance's fields say it all, and nothing else reads these.
		}
		alike[key].Instances = append(alike[key].Instances, instance)
	}
	return changes
}

func (l *loader) change(e *entry) (*model.PlanChange, model.PlanInstance) {
	a := parseAddress(e.address)
	c := &model.PlanChange{
		Block: a.block(), Module: a.module(), Type: e.kind, Action: e.action(), Steps: e.steps(), Reason: e.reason,
		Deposed: e.deposed != "", Moved: e.moved(), Imported: e.importing != "",
	}
	instance := model.PlanInstance{Address: e.address}
	instance.Before, instance.After = l.cleaner.bodies(e)
	if c.Action == model.Delete || c.Action == model.Forget {
		id, _ := instance.Before["id"].(string)
		if name := cmp.Or(nameOf(instance.Before), id); !strings.HasSuffix(a.local.name, "."+name) {
			instance.Name = name
		}
	}
	if c.Moved {
		instance.PreviousAddress = e.previous
	}
	if c.Imported {
		instance.ImportID = l.cleaner.text("", gjson.Get(e.importing, "id").Str)
	}
	if c.Action != model.Delete && c.Action != model.Forget && c.Action != model.NoOp {
		c.Fields, c.Computed = l.fields(c, e, instance)
	}
	return c, instance
}

// place gives a change its sites. When only some instances go, the cause is the block's repetition.
func (l *loader) place(c *model.PlanChange) {
	c.At = l.site(c.Block)
	for i := range c.Fields {
		c.Fields[i].At.Object = c.At.Object
	}
	switch tfjson.ActionReason(c.Reason) {
	case tfjson.ActionReasonDeleteBecauseCountIndex:
		c.At = c.At.Field("count")
	case tfjson.ActionReasonDeleteBecauseEachKey:
		c.At = c.At.Field("for_each")
	default:
	}
}

// signature is the same for changes that read the same.
func signature(c *model.PlanChange) string {
	parts := slices.Concat(c.Steps, []string{c.Block, c.Reason, strconv.FormatBool(c.Deposed), strconv.FormatBool(c.Moved), strconv.FormatBool(c.Imported)})
	for _, f := range c.Fields {
		parts = append(append(parts, f.Path, f.From, f.To, f.Note, strconv.FormatBool(f.Forces)), f.Lines...)
	}
	return secret.WithoutMarkers(strings.Join(parts, "\x00"))
}

// relevant returns a test for the drift that bears on the plan. A nil path asks about the resource as a whole.
func (l *loader) relevant() func(e *entry, at model.Path) bool {
	// A refresh-only plan changes nothing, so its drift is all that it has to say.
	if !l.sections["resource_changes"].Exists() {
		return func(*entry, model.Path) bool { return true }
	}
	paths := map[string][]model.Path{}
	for item := range l.sections["relevant_attributes"].Values() {
		resource := item.Get("resource").Str
		paths[resource] = append(paths[resource], pathOf(item.Get("attribute")))
	}
	// Drift in what the plan changes back explains a change that the source does not.
	drifted := map[string]bool{}
	for _, e := range l.drift {
		drifted[e.address] = true
	}
	for _, e := range l.changes {
		if len(l.drift) > 0 && e.actions.Create() {
			paths[e.address] = append(paths[e.address], nil)
		} else if drifted[e.address] && !e.idle() {
			c, _ := l.change(e)
			for _, f := range c.Fields {
				paths[e.address] = append(paths[e.address], f.At.Path)
			}
		}
	}
	return func(e *entry, at model.Path) bool {
		return slices.ContainsFunc(slices.Concat(paths[e.address], paths[parseAddress(e.address).block()]), func(p model.Path) bool { return overlaps(p, at) })
	}
}

func (l *loader) outputs() []model.PlanField {
	var all []model.PlanField
	for name, output := range l.sections["output_changes"].All() {
		e := &entry{}
		if e.fill(output); e.actions.NoOp() {
			continue
		}
		// Format 0.1 has no masks, and says it only among the planned values.
		hidden := parseMask(e.beforeMask).or(parseMask(e.afterMask)).or(parseMask(l.sensitiveOutput(name.Str)))
		before := l.cleaner.value(gjson.Parse(e.before), hidden, name.Str)
		after := withUnknowns(l.cleaner.value(gjson.Parse(e.after), hidden, name.Str), parseMask(e.unknown))
		shown := func(value any) map[string]any {
			return map[string]any{name.Str: l.cleaner.masker.Conceal(name.Str, value)}
		}
		fields := diff.Attributes(shown(before), shown(after))
		if len(fields) == 0 && len(e.actions) > 0 {
			fields = []model.PlanField{{Path: name.Str, Attribute: name.Str, Note: string(e.action()) + ", with no value to show"}}
		}
		for _, f := range fields {
			f.At = l.site("output." + name.Str)
			all = append(all, f)
		}
	}
	return all
}

func (l *loader) checks() []model.PlanCheck {
	var results []tfjson.CheckResultStatic
	_ = json.Unmarshal([]byte(l.sections["checks"].Raw), &results) // The section is experimental. What does not fit is passed over.
	var checks []model.PlanCheck
	for _, result := range results {
		if result.Status != tfjson.CheckStatusFail && result.Status != tfjson.CheckStatusError {
			continue
		}
		check := model.PlanCheck{At: l.site(result.Address.ToDisplay), Address: result.Address.ToDisplay}
		for _, instance := range result.Instances {
			for _, problem := range instance.Problems {
				if message := l.cleaner.text("", problem.Message); !slices.Contains(check.Problems, message) {
					check.Problems = append(check.Problems, message)
				}
			}
		}
		checks = append(checks, check)
	}
	// Terraform 1.2 had this section instead.
	for result := range l.sections["condition_results"].Values() {
		if name := result.Get("address").Str; !result.Get("result").Bool() && !result.Get("unknown").Bool() {
			checks = append(checks, model.PlanCheck{At: l.site(name), Address: name, Problems: []string{l.cleaner.text("", result.Get("error_message").Str)}})
		}
	}
	return checks
}

// invocations returns the provider actions that applying the plan runs.
func (l *loader) invocations() []*model.PlanChange {
	var entries []*entry
	for action := range l.sections["action_invocations"].Values() {
		entries = append(entries, &entry{
			address: cmp.Or(action.Get("address").Str, "action"), kind: action.Get("type").Str, actions: tfjson.Actions{tfjson.Action(model.Invoke)},
			after: action.Get("config_values").Raw, afterMask: action.Get("config_sensitive").Raw, unknown: action.Get("config_unknown").Raw,
		})
	}
	return l.group(entries, nil)
}
