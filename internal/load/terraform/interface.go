package terraform

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/load/terraform/eval"
	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/source"
)

// describeInterface lists what callers outside the repository depend on.
func (l *loader) describeInterface(ctx context.Context) {
	if !l.top.Complete() {
		return
	}
	i := &model.Interface{
		Setters: func(name string) []model.Setter { return l.setters(name, l.Scripts()) },
		Uses:    func(name string) model.Uses { return l.users().of(l.top, "var."+name) },
		UnsetIn: l.unsetIn,
		Mask:    l.env.Secrets.Named,
	}
	for _, b := range l.top.All(module.Variable) {
		v := &model.Variable{
			At: declarationSite(l.top, b), TypeAt: declarationSite(l.top, b, "type"), DefaultAt: declarationSite(l.top, b, "default"),
			Name: b.Name, Description: b.Text("description"), Required: b.Required(), Nullable: b.Nullable(),
			Sensitive: b.True("sensitive") || b.True("ephemeral") || secret.SensitiveName(b.Name), Default: b.Constant("default"),
		}
		v.Type, v.Optionals = b.Constraint()
		v.Validated = len(b.Body.Blocks) > 0
		v.Samples = func() []cty.Value { return eval.Samples(ctx, l.env, l.top, b) }
		validate := sync.OnceValue(func() func(cty.Value) (model.Status, source.Range) { return eval.Validator(ctx, l.env, l.top, b) })
		v.Validate = func(value cty.Value) (model.Status, model.Site) {
			status, condition := validate()(value)
			return status, model.Anchor(b.Address, condition)
		}
		i.Variables = append(i.Variables, v)
	}
	for _, b := range l.top.All(module.Output) {
		i.Outputs = append(i.Outputs, model.Output{At: declarationSite(l.top, b), Name: b.Name, Value: digest(b, b.Expr("value"))})
	}
	l.facts.Interface = i
}

// use is one block's reference to a value.
type use struct {
	node     *module.Node
	block    *module.Block
	argument string
}

// users maps the full address of a variable, local or output to the blocks that refer to it.
type users map[string][]use

func (l *loader) findUsers() users {
	u := users{}
	for _, node := range l.tree.Nodes {
		for _, b := range node.Blocks {
			for _, ref := range b.References() {
				address := node.Prefix + ref.Address
				if ref.Address == b.Address {
					continue // A variable's validation is no use of it.
				}
				if called := node.Find(ref.Address); called != nil && called.Kind == module.Call {
					address += ".output." + ref.Attribute
				}
				u[address] = append(u[address], use{node, b, ref.Argument})
			}
		}
		for _, other := range node.Others {
			b := &module.Block{Address: other.Type, Body: &hclsyntax.Body{Blocks: hclsyntax.Blocks{other}}}
			for _, ref := range b.References() {
				u[node.Prefix+ref.Address] = append(u[node.Prefix+ref.Address], use{node, b, ""})
			}
		}
	}
	return u
}

// of follows a value through locals, module arguments and outputs to the blocks where it ends up.
func (u users) of(top *module.Node, address string) model.Uses {
	var uses model.Uses
	queue, seen := []string{address}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		for _, by := range u[queue[0]] {
			address := by.node.Prefix + by.block.Address
			repeats := by.argument == "count" || by.argument == "for_each"
			switch kind := by.block.Kind; {
			case kind == module.Local, kind == module.Output && by.node != top:
				queue = append(queue, address)
			case kind == module.Call && !repeats && by.node.Children[by.block.Name] != nil:
				queue = append(queue, address+".var."+by.argument)
			default:
				uses.Blocks = append(uses.Blocks, address)
				if repeats && (kind == module.Resource || kind == module.Call) {
					uses.Repeats = append(uses.Repeats, address)
				}
			}
		}
	}
	slices.Sort(uses.Repeats)
	uses.Repeats = slices.Compact(uses.Repeats)
	return uses
}
