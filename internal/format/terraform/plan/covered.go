package plan

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// covered is a value that a mask covers in full, and the place where it stands.
type covered struct {
	value gjson.Result
	from  string
}

// coverage collects what masks cover, in the order of the plan.
type coverage struct {
	found []covered
	masks map[string]mask
}

func (c *coverage) under(value gjson.Result, m mask, from string) {
	if m.all {
		c.found = append(c.found, covered{value, from})
	}
	if len(m.parts) == 0 {
		return
	}
	for key, inner := range value.All() {
		if part, ok := m.parts[key.String()]; ok {
			c.under(inner, part, from+"."+key.String())
		}
	}
}

// masked is under for the JSON text of a mask, which many resources share.
func (c *coverage) masked(value gjson.Result, text, from string) {
	if strings.Contains(text, "true") {
		if _, parsed := c.masks[text]; !parsed {
			c.masks[text] = parseMask(text)
		}
		c.under(value, c.masks[text], from)
	}
}

func (c *coverage) change(e *entry, from string) {
	before, after := e.masks()
	c.under(gjson.Parse(e.before), before, from)
	c.under(gjson.Parse(e.after), after, from)
}

func (c *coverage) resource(resource gjson.Result) {
	var address, values, sensitive gjson.Result
	for key, field := range resource.All() {
		switch key.Str {
		case "address":
			address = field
		case "values":
			values = field
		case "sensitive_values":
			sensitive = field
		}
	}
	c.masked(values, sensitive.Raw, address.Str)
}

// coveredInChanges searches some entries, the outputs and the actions.
func (d *Document) coveredInChanges(entries []*entry) []covered {
	c := coverage{masks: map[string]mask{}}
	for _, e := range entries {
		c.change(e, e.address)
	}
	for name, output := range d.sections["output_changes"].All() {
		e := &entry{}
		e.fill(output)
		e.afterMask = cmp.Or(d.sensitiveOutput(name.Str), e.afterMask)
		c.change(e, "output."+name.Str)
	}
	for action := range d.sections["action_invocations"].Values() {
		c.masked(action.Get("config_values"), action.Get("config_sensitive").Raw, action.Get("address").Str)
	}
	return c.found
}

// coveredInStates searches the state before and after, which alone has the data sources that were read during the plan.
func (d *Document) coveredInStates() []covered {
	c := coverage{masks: map[string]mask{}}
	for _, state := range []gjson.Result{d.sections["prior_state"].Get("values"), d.sections["planned_values"]} {
		for key, section := range state.All() {
			if key.Str == "outputs" {
				for name, output := range section.All() {
					c.masked(output.Get("value"), output.Get("sensitive").Raw, "output."+name.Str)
				}
				continue
			}
			for resource := range stateResources(section) {
				c.resource(resource)
			}
		}
	}
	return c.found
}
