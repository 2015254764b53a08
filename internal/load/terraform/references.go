package terraform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/model"
)

// checkReferences finds uses of what a module does not declare, and of outputs that its modules do not have.
func (l *loader) checkReferences(node *module.Node) {
	if !node.Complete() {
		return
	}
	var order []string
	uses := map[string][]module.Reference{}
	for _, b := range node.Blocks {
		for _, ref := range b.References() {
			if declared := node.Find(ref.Address); declared != nil {
				l.checkOutput(node, declared, ref)
			} else if !strings.HasSuffix(b.File.Name, ".json") || strings.HasPrefix(ref.Address, "var.") {
				// In JSON, the iterator of a dynamic block cannot be told from a resource.
				if uses[ref.Address] == nil {
					order = append(order, ref.Address)
				}
				uses[ref.Address] = append(uses[ref.Address], ref)
			}
		}
	}
	if len(order) > 0 && l.isCompletedElsewhere(node) {
		return
	}
	for _, address := range order {
		l.undeclared(node, uses[address])
	}
}

// isCompletedElsewhere reports whether Terragrunt may generate further files for a module.
func (l *loader) isCompletedElsewhere(node *module.Node) bool {
	return node == l.top && slices.ContainsFunc(l.Scripts(), isTerragrunt)
}

func (l *loader) undeclared(node *module.Node, uses []module.Reference) {
	address := uses[0].Address
	dot := strings.LastIndex(address, ".") + 1
	var names []string
	for _, b := range node.Blocks {
		if b.Address == address[:dot]+b.Name {
			names = append(names, b.Name)
		}
	}
	p := module.Problem{
		ID: "undeclared/" + address, At: uses[0].At, Fix: "Declare it, or remove its uses.",
		Cause: fmt.Sprintf("`%s` is used, but `%s` does not declare it.", address, node.Dir),
	}
	if twin := model.NearTwin(address[dot:], names); twin != "" {
		p.Fix = fmt.Sprintf("Did you mean `%s`?", address[:dot]+twin)
	}
	var others []model.Site
	for _, use := range uses[1:min(len(uses), 6)] {
		others = append(others, model.Anchor(node.Prefix+p.ID, use.At))
	}
	l.fault(node.Prefix, p, others...)
}

func (l *loader) checkOutput(node *module.Node, call *module.Block, ref module.Reference) {
	callee := node.Children[call.Name]
	if call.Kind != module.Call || callee == nil || !callee.Complete() || ref.Attribute == "" || callee.Find("output."+ref.Attribute) != nil {
		return
	}
	id := callee.Prefix + "output." + ref.Attribute
	// After for_each, the name may be the key of an instance.
	if call.Expr("for_each") != nil && !ref.Indexed || slices.ContainsFunc(l.facts.BrokenCalls, func(c model.BrokenCall) bool { return c.At.Object.ID == id }) {
		return
	}
	c := model.BrokenCall{
		At: model.Anchor(id, ref.At), Problem: model.MissingOutput, Name: ref.Attribute, Caller: call.Address, Module: callee.Dir,
		Nearest: model.NearTwin(ref.Attribute, callee.Names(module.Output)),
	}
	if c.Nearest != "" {
		c.Declared = declarationSite(callee, callee.Find("output."+c.Nearest))
	}
	l.facts.BrokenCalls = append(l.facts.BrokenCalls, c)
}
