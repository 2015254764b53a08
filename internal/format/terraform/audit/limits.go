package audit

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
)

// breaches finds the known values that break a limit. One argument breaks at most one.
func breaches(c *model.Configuration) []model.Breach {
	var found []model.Breach
	for _, i := range c.Instances {
		t := provider.Of(i.Type)
		if i.Type == "" {
			t.Name, _, _ = strings.Cut(strings.TrimPrefix(i.Value().Get("source").Text(), "registry.terraform.io/"), "//")
		}
		broken := map[string]bool{}
		for _, limit := range t.Limits() {
			outer, argument := limit.Path[:len(limit.Path)-1], limit.Path[len(limit.Path)-1]
			for _, block := range i.Value().Root().Each(outer...) {
				b, basis := breach(c, limit, block, argument)
				if b.Must != "" && basis != model.StandIn && !broken[b.At.Path.Pointer()] {
					b.Address, b.Certain = i.Address, basis == model.Stated && i.Type != "" && condition(c, i) == "" && !isImported(c, i)
					found, broken[b.At.Path.Pointer()] = append(found, b), true
				}
			}
		}
	}
	return found
}

func breach(c *model.Configuration, limit provider.Limit, block model.Node, argument string) (model.Breach, model.Basis) {
	value := block.Get(argument)
	b := model.Breach{At: value.At, Argument: argument, Value: value.Text()}
	for _, wanted := range limit.If {
		given := block.Get(wanted.Argument)
		values := append(given.Items(), given)
		n := slices.IndexFunc(values, func(v model.Node) bool { return slices.Contains(wanted.Values, v.Text()) })
		if n < 0 {
			return model.Breach{}, model.Stated
		}
		b.Given = append(b.Given, model.Premise{At: given.At, Name: wanted.Argument, Value: values[n].Text()})
	}
	if b.Must = limit.Breach(b.Value); b.Must == "" || !isKnown(b.Value) {
		return model.Breach{}, model.Stated
	}
	basis := c.Basis(b.At)
	for _, given := range b.Given {
		basis = max(basis, c.Basis(given.At))
	}
	return b, basis
}

// isImported reports whether a resource exists already, and so may date from before a limit.
func isImported(c *model.Configuration, i *model.ResourceInstance) bool {
	return slices.ContainsFunc(c.Moves, func(m model.Move) bool { return m.From == "" && model.WithoutKeys(m.To) == i.Block })
}
