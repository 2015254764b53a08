package root

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// basis looks among the lines behind a value for those that may not be what is applied. It may search for scripts.
func (l *loader) basis(at model.Site) model.Basis {
	lines, basis := at.Locate(), model.Stated
	if slices.ContainsFunc(lines, func(r source.Range) bool { return module.IsValuesFile(r.File) && isSample(r.File) }) {
		return model.StandIn
	}
	for _, b := range l.top.All(module.Variable) {
		a := b.Body.Attributes["default"]
		if a == nil || !slices.ContainsFunc(lines, func(r source.Range) bool { return r.File == a.SrcRange.Filename && r.Line == a.SrcRange.Start.Line }) {
			continue
		}
		scripted := func(s model.Setter) bool { return s.Form == model.SetByScript }
		if b.Constant("default").RawEquals(cty.StringVal("")) || slices.ContainsFunc(l.setters(b.Name, l.Scripts()), scripted) {
			return model.StandIn
		}
		basis = model.ByDefault
	}
	return basis
}

// providerAddress follows a resource's provider up through the calls to its block, which need not exist.
// It returns "" for one that is chosen by a key.
func providerAddress(r *eval.Resource) string {
	name, _, _ := strings.Cut(r.Block.Type, "_")
	if expr := r.Block.Expr("provider"); expr != nil {
		name = providerName(expr)
	}
	m := r.Module
	for ; name != "" && m.Caller() != nil && !configures(m.Node, name); m = m.Caller() {
		if passed, ok := m.Call.Expr("providers").(*hclsyntax.ObjectConsExpr); ok {
			if i := slices.IndexFunc(passed.Items, func(item hclsyntax.ObjectConsItem) bool { return providerName(item.KeyExpr) == name }); i >= 0 {
				name = providerName(passed.Items[i].ValueExpr)
			}
		}
	}
	if name == "" {
		return ""
	}
	return m.Address + "provider." + name
}

func providerName(expr hclsyntax.Expression) string {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	traversal, diagnostics := hcl.AbsTraversalForExpr(expr)
	if names := module.Names(traversal); !diagnostics.HasErrors() && len(names) == len(traversal) {
		return strings.Join(names, ".")
	}
	return module.Text(expr)
}

// configures is false for a block with nothing but an alias, which only makes room for the caller's.
func configures(node *module.Node, name string) bool {
	return slices.ContainsFunc(node.Others, func(b *hclsyntax.Block) bool {
		alias := (&module.Block{Body: b.Body}).Text("alias")
		return b.Type == "provider" && strings.TrimSuffix(strings.Join(b.Labels, ".")+"."+alias, ".") == name &&
			len(b.Body.Attributes)+len(b.Body.Blocks) > min(len(alias), 1)
	})
}
