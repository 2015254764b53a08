package plan

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/tidwall/gjson"

	"github.com/planreview/planreview/internal/model"
)

// Document is one plan as it was read, secrets included.
//
// It holds slices of the input rather than a tfjson.Plan. Most of a plan repeats the state twice over, and
// decoding all of that costs several times the time and memory, rounds large numbers and drops `errored`.
type Document struct {
	// Label is the folder that Terragrunt printed before the plan, or "".
	Label string

	raw                      string
	sections                 map[string]gjson.Result
	changes, drift, deferred []*entry
	hiddenOutputs            map[string]string
	states                   func() []covered
}

// entry is an element of resource_changes, or of a list of the same shape.
type entry struct {
	address, previous, kind, deposed, reason string
	data                                     bool
	actions                                  tfjson.Actions
	// These are JSON texts, "" where the plan has none.
	before, after, unknown, beforeMask, afterMask, replacePaths, importing string
	// parsed holds the result of masks, which the entries that have the same texts share.
	parsed *[2]mask
}

func (d *Document) index() (err error) {
	if d.changes, err = d.entries("resource_changes"); err != nil {
		return err
	}
	if d.drift, err = d.entries("resource_drift"); err != nil {
		return err
	}
	d.deferred, err = d.entries("deferred_changes")
	return err
}

func (d *Document) entries(section string) ([]*entry, error) {
	const fix = "Write it again with `terraform show -json tfplan`"
	list := d.sections[section]
	if !list.IsArray() {
		if list.Type == gjson.Null {
			return nil, nil
		}
		return nil, fmt.Errorf("is damaged: `%s` is not a list. %s", section, fix)
	}
	var entries []*entry
	parsed := map[[2]string]*[2]mask{}
	for item := range list.Values() {
		e := &entry{}
		e.fill(item)
		if e.address == "" || len(e.actions) == 0 {
			return nil, fmt.Errorf("is damaged: `%s[%d]` has no address or no actions. %s", section, len(entries), fix)
		}
		if e.kind == "" {
			e.kind = parseAddress(e.address).kind
		}
		if e.beforeMask+e.afterMask == "" {
			e.beforeMask, e.afterMask = impliedMask(e.kind), impliedMask(e.kind)
		}
		texts := [2]string{e.beforeMask, e.afterMask}
		if parsed[texts] == nil {
			before, after := e.masks()
			parsed[texts] = &[2]mask{before, after}
		}
		e.parsed, entries = parsed[texts], append(entries, e)
	}
	return entries, nil
}

// fill reads an entry in one pass. The keys of its levels do not collide.
func (e *entry) fill(object gjson.Result) {
	for key, value := range object.All() {
		switch key.Str {
		case "change", "resource_change":
			e.fill(value)
		case "address":
			e.address = value.Str
		case "previous_address":
			e.previous = value.Str
		case "type":
			e.kind = value.Str
		case "mode":
			e.data = value.Str != string(tfjson.ManagedResourceMode)
		case "deposed":
			e.deposed = value.Str
		case "reason":
			e.reason = value.Str
		case "action_reason":
			if e.reason == "" {
				e.reason = value.Str
			}
		case "actions":
			for action := range value.Values() {
				e.actions = append(e.actions, tfjson.Action(action.String()))
			}
		case "before":
			e.before = value.Raw
		case "after":
			e.after = value.Raw
		case "after_unknown":
			e.unknown = value.Raw
		case "before_sensitive":
			e.beforeMask = value.Raw
		case "after_sensitive":
			e.afterMask = value.Raw
		case "replace_paths":
			e.replacePaths = value.Raw
		case "importing":
			if value.IsObject() {
				e.importing = value.Raw
			}
		}
	}
}

// masks returns what is sensitive on each side.
func (e *entry) masks() (before, after mask) {
	if e.parsed != nil {
		return e.parsed[0], e.parsed[1]
	}
	if before = parseMask(e.beforeMask); e.afterMask == e.beforeMask {
		return before, before
	}
	after = parseMask(e.afterMask)
	return before.or(after), after.or(before)
}

// alters reports whether one of the wanted attributes may differ between the sides.
func (e *entry) alters(wanted func(attribute string) bool) bool {
	if e.actions.NoOp() {
		return false
	}
	pick := func(side string) (picked []string) {
		for name, value := range gjson.Parse(side).All() {
			if wanted(name.Str) {
				picked = append(picked, name.Str, value.Raw)
			}
		}
		return picked
	}
	return !e.actions.Update() || e.moved() || !slices.Equal(pick(e.before), pick(e.after))
}

// shows reports whether one of the wanted attributes ends up with a value that a mask does not cover in full.
func (e *entry) shows(hidden mask, wanted func(attribute string) bool) bool {
	for name, value := range gjson.Parse(e.after).All() {
		if value.Type != gjson.Null && wanted(name.Str) && !hidden.part(name.Str).all {
			return true
		}
	}
	return false
}

func (e *entry) steps() []string {
	steps := make([]string, len(e.actions))
	for i, action := range e.actions {
		steps[i] = string(action)
	}
	return steps
}

func (e *entry) action() model.Action {
	forgets := len(e.actions) == 2 && slices.Contains(e.actions, tfjson.ActionForget) && slices.Contains(e.actions, tfjson.ActionCreate)
	if e.actions.Replace() || forgets {
		return model.Replace
	}
	return model.Action(strings.Join(e.steps(), ", "))
}

func (e *entry) moved() bool { return e.previous != "" && e.previous != e.address }

// idle reports whether the plan leaves a resource as it is. An ephemeral resource is opened by every plan.
func (e *entry) idle() bool {
	return e.actions.NoOp() && !e.moved() && e.importing == "" || e.data && e.actions[0] == "open"
}

// stateResources yields the resources of a module of planned_values or prior_state, and of those below it.
func stateResources(module gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for modules := []gjson.Result{module}; len(modules) > 0; modules = modules[1:] {
			for key, list := range modules[0].All() {
				switch key.Str {
				case "child_modules":
					modules = append(modules, list.Array()...)
				case "resources":
					for resource := range list.Values() {
						if !yield(resource) {
							return
						}
					}
				}
			}
		}
	}
}

// configModules visits each module of the configuration with its prefix, such as "module.app.", and the call of it.
func (d *Document) configModules(visit func(prefix string, module, call gjson.Result)) {
	var walk func(prefix string, module, call gjson.Result)
	walk = func(prefix string, module, call gjson.Result) {
		visit(prefix, module, call)
		for name, inner := range module.Get("module_calls").All() {
			walk(prefix+"module."+name.Str+".", inner.Get("module"), inner)
		}
	}
	walk("", d.sections["configuration"].Get("root_module"), gjson.Result{})
}

// expressions returns, for each block, the arguments that its source sets.
func (d *Document) expressions() map[string]gjson.Result {
	blocks := map[string]gjson.Result{}
	d.configModules(func(prefix string, module, _ gjson.Result) {
		for resource := range module.Get("resources").Values() {
			blocks[prefix+resource.Get("address").Str] = resource.Get("expressions")
		}
	})
	return blocks
}

// sensitiveOutput returns "true", as a mask does, when any section says that an output of the root is sensitive.
func (d *Document) sensitiveOutput(name string) string {
	if d.hiddenOutputs == nil {
		d.hiddenOutputs = map[string]string{}
		for _, outputs := range []gjson.Result{
			d.sections["planned_values"].Get("outputs"), d.sections["prior_state"].Get("values.outputs"), d.sections["configuration"].Get("root_module.outputs"),
		} {
			for key, output := range outputs.All() {
				if output.Get("sensitive").Bool() {
					d.hiddenOutputs[key.Str] = "true"
				}
			}
		}
	}
	return d.hiddenOutputs[name]
}
