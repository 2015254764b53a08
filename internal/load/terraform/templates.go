package terraform

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/load/terraform/eval"
	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// templateCall is a use of templatefile.
type templateCall struct {
	block *module.Block
	*hclsyntax.FunctionCallExpr
	// guarded is set when a condition or count may keep it from being evaluated.
	guarded bool
}

// templateCalls leaves out the calls inside try and can, whose errors are expected.
func templateCalls(node *module.Node) []templateCall {
	var calls []templateCall
	for _, b := range node.Blocks {
		if !b.File.Mentions("templatefile") {
			continue
		}
		var attempts, conditions []hclsyntax.Expression
		module.Visit(b.Body, func(x *hclsyntax.ConditionalExpr) { conditions = append(conditions, x) })
		module.Visit(b.Body, func(x *hclsyntax.FunctionCallExpr) {
			encloses := func(outer hclsyntax.Expression) bool { return outer.Range().ContainsOffset(x.Range().Start.Byte) }
			if x.Name == "try" || x.Name == "can" {
				attempts = append(attempts, x)
			} else if x.Name == "templatefile" && len(x.Args) == 2 && !slices.ContainsFunc(attempts, encloses) {
				calls = append(calls, templateCall{b, x, b.Expr("count") != nil || b.Expr("for_each") != nil || slices.ContainsFunc(conditions, encloses)})
			}
		})
	}
	return calls
}

// checkTemplates compares each template with the variables that it is given, in whichever branch they are used.
func (l *loader) checkTemplates(ctx context.Context) {
	calls := map[*module.Node][]templateCall{}
	for _, node := range l.tree.Nodes {
		calls[node] = templateCalls(node)
	}
	e := eval.New(ctx, l.env, l.top, eval.Inputs{Values: l.environments()[0].files})
	e.Walk(func(n *module.Node) bool { return len(calls[n]) > 0 }, func(m *eval.Instance) {
		for _, call := range calls[m.Node] {
			if file, ok := e.Resolve(m.Evaluate(call.Args[0])); ok {
				l.checkTemplate(m, call, file)
			}
		}
	})
	l.keep(e)
}

func (l *loader) checkTemplate(m *eval.Instance, call templateCall, file string) {
	id, at := call.block.Address+"/template/"+path.Base(file), source.At(call.block.File.Name, call.NameRange.Start.Line)
	text, err := l.env.Tree.Text(file)
	if errors.Is(err, fs.ErrNotExist) && !call.guarded && l.Role != model.ExampleModule && isFixedPath(call.Args[0], l.Role) {
		l.fault(m.Prefix, module.Problem{ID: id, At: at, Cause: fmt.Sprintf("The template `%s` does not exist.", file), Fix: "Correct the path, or restore the file."})
	}
	if err != nil {
		return
	}
	template, problem, err := module.ParseTemplate(l.env.Cache, file, text)
	if problem != nil {
		p := *problem
		p.Fix = "Write `$${` or `%%{` for text that Terraform must leave alone."
		l.fault(m.Prefix, p)
	}
	given, closed := m.Evaluate(call.Args[1]).Keys()
	if err != nil || problem != nil || !closed {
		return
	}
	uses := hclsyntax.Variables(template)
	for _, use := range uses {
		name := use.RootName()
		if slices.Contains(given, name) {
			continue
		}
		p := module.Problem{
			ID: id + "/" + name, At: source.At(file, use.SourceRange().Start.Line),
			Cause: fmt.Sprintf("The template `%s` uses `%s`, which `%s` does not pass to it.", path.Base(file), name, call.block.Address),
			Fix:   fmt.Sprintf("Pass it in the call of `templatefile`, or write `$${%s}` if it is not meant for Terraform.", name),
		}
		if twin := model.NearTwin(name, given); twin != "" && !slices.ContainsFunc(uses, func(t hcl.Traversal) bool { return t.RootName() == twin }) {
			p.Fix = fmt.Sprintf("It passes `%s`, which the template does not use. Give both the same name.", twin)
		}
		l.fault(m.Prefix, p)
	}
}

// isFixedPath reports whether a path is the same for every caller: it has no variable, and in a module starts at path.module.
func isFixedPath(expr hclsyntax.Expression, role model.ModuleRole) bool {
	references := hclsyntax.Variables(expr)
	return (role == model.RootModule || len(references) > 0) && !slices.ContainsFunc(references, func(t hcl.Traversal) bool {
		return !slices.Equal(module.Names(t), []string{"path", "module"})
	})
}
