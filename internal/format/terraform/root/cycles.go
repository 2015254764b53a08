package root

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// dependencies holds what each local, resource and data source refers to. Module calls stay out, since Terraform
// orders their variables and outputs one by one.
type dependencies map[*module.Block][]module.Reference

func (d dependencies) add(user, declared *module.Block, ref module.Reference) {
	orders := func(b *module.Block) bool {
		return b.Kind == module.Local || b.Kind == module.Resource || b.Kind == module.Data
	}
	if user == declared && slices.Contains([]string{"count", "for_each", "depends_on"}, ref.Argument) {
		return // OpenTofu lets it pass.
	}
	// Provisioners and conditions run after their own resource exists.
	if orders(user) && orders(declared) && !slices.Contains([]string{"provisioner", "connection", "lifecycle"}, ref.Argument) {
		d[user] = append(d[user], ref)
	}
}

// checkCycles reports one cycle of each tangle.
func (l *loader) checkCycles(node *module.Node, d dependencies) {
	const open, done = 1, 2
	state := map[*module.Block]int{}
	var way []module.Reference
	var visit func(b *module.Block)
	visit = func(b *module.Block) {
		state[b] = open
		for _, ref := range d[b] {
			way = append(way, ref)
			switch next := node.Find(ref.Address); state[next] {
			case open:
				entered := slices.IndexFunc(way[:len(way)-1], func(r module.Reference) bool { return r.Address == ref.Address })
				cycle := way[entered+1:]
				l.rejectCycle(node, cycle)
				for _, member := range cycle {
					state[node.Find(member.Address)] = done
				}
			case 0:
				visit(next)
			}
			way = way[:len(way)-1]
		}
		state[b] = done
	}
	for _, b := range node.Blocks {
		if state[b] == 0 {
			visit(b)
		}
	}
}

func (l *loader) rejectCycle(node *module.Node, cycle []module.Reference) {
	const maxShown = 6
	var names []string
	var lines []source.Range
	for _, ref := range cycle {
		names, lines = append(names, ref.Address), append(lines, ref.At)
	}
	p := module.Problem{Cause: fmt.Sprintf("`%s` refers to itself.", names[0]), Fix: "Take one of the references out, as by giving a security group's rule a resource of its own."}
	if len(names) > 1 {
		p.Cause = fmt.Sprintf("`%s` is part of a cycle, through `%s`.", names[len(names)-1], strings.Join(names[:min(len(names)-1, maxShown)], "`, `"))
	}
	if !strings.Contains(names[0], "security_group.") {
		p.Fix = "Take one of the references out."
	}
	l.addFault(p, model.Fault{At: model.Anchor(node.Prefix+"cycle/"+slices.Min(names), lines...)})
}
