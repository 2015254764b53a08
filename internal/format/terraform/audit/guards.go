package audit

import (
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
)

// minNeighbours is how many resources it takes to make a habit.
const minNeighbours = 3

// habit is how the old resources of one kind, in one module, stand to one guard.
type habit struct {
	guarded []string
	example model.Site
	broken  bool
}

// unguarded finds the new resources that leave out a guard which all their like have. To switch it off is a choice.
func unguarded(c *model.Configuration, created map[string]bool) []model.UnguardedCreate {
	if len(created) == 0 {
		return nil
	}
	habits := map[string]*habit{}
	var bare []model.UnguardedCreate
	var kinds []string
	for _, i := range c.Instances {
		for _, guard := range provider.Of(i.Type).Guards() {
			kind := []string{i.Block[:strings.LastIndex(i.Block, ".")], guard.Argument}
			for _, n := range i.Value().Root().Pick(guard.Alike...) {
				kind = append(kind, written(n))
			}
			id, value := strings.Join(kind, "\n"), i.Value().Get(guard.Argument)
			if habits[id] == nil {
				habits[id] = &habit{}
			}
			switch h, text := habits[id], written(value); {
			case created[i.Address] && !value.Exists():
				bare, kinds = append(bare, model.UnguardedCreate{At: i.Value().Root().At, Address: i.Address, Argument: guard.Argument}), append(kinds, id)
			case created[i.Address]:
			case text == "" || text == "false" || text == "[]":
				h.broken = true
			default:
				h.guarded, h.example = append(h.guarded, i.Address[strings.LastIndex(i.Address, i.Type+"."):]), value.At
			}
		}
	}
	var found []model.UnguardedCreate
	for n, u := range bare {
		if h := habits[kinds[n]]; !h.broken && len(h.guarded) >= minNeighbours {
			u.Neighbours, u.Example = h.guarded, h.example
			found = append(found, u)
		}
	}
	return found
}
