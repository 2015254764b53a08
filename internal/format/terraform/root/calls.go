package root

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
)

// metaArguments configure a module call itself.
var metaArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on", "//"}

func declarationSite(node *module.Node, b *module.Block, first ...string) model.Site {
	var lines []source.Range
	for _, name := range first {
		if a := b.Body.Attributes[name]; a != nil {
			lines = append(lines, module.Lines(a.SrcRange))
		}
	}
	return model.Anchor(node.Prefix+b.Address, append(lines, b.Header)...)
}

// checkCall compares a module block with the variables of the module that it calls.
func (l *loader) checkCall(ctx context.Context, callee *module.Node) {
	call := callee.Call
	if len(callee.Files) == 0 && l.env.GitIgnores(path.Join(callee.Dir, "main.tf")) {
		l.target.Miss(model.Gap{Code: model.Unreadable, ID: callee.Dir, Reason: "the module `" + callee.Dir + "` is kept out of git"})
	} else if len(callee.Files) == 0 {
		l.fault(callee.Prefix, module.Problem{
			ID: "source", At: module.Lines(call.Expr("source").Range()), Fix: "Correct the path, or restore the folder.",
			Cause: fmt.Sprintf("`%s` calls `%s`, which holds no Terraform files.", call.Address, callee.Dir),
		})
	}
	if !callee.Complete() {
		return
	}
	l.checkProviders(callee)
	add := func(problem model.CallProblem, name string, at source.Range, c model.BrokenCall) {
		c.At, c.Problem, c.Name, c.Caller, c.Module = model.Anchor(callee.Prefix+"argument."+name, at), problem, name, call.Address, callee.Dir
		l.facts.BrokenCalls = append(l.facts.BrokenCalls, c)
	}
	unset := slices.DeleteFunc(callee.Names(module.Variable), func(name string) bool { return call.Expr(name) != nil })
	var meant []string
	for _, a := range module.Attributes(call.Body) {
		variable := callee.Find("var." + a.Name)
		switch {
		case slices.Contains(metaArguments, a.Name):
		case variable == nil:
			c := model.BrokenCall{Nearest: suggest.NearTwin(a.Name, unset), Lacks: callee.Prefix + "var." + a.Name}
			if c.Nearest != "" {
				c.Declared, meant = declarationSite(callee, callee.Find("var."+c.Nearest)), append(meant, c.Nearest)
			}
			add(model.UnknownArgument, a.Name, source.At(a.SrcRange.Filename, a.SrcRange.Start.Line), c)
		default:
			value := staticValue(callee.Parent, a.Expr, 0)
			if reason := mismatch(value, variable); reason != "" {
				add(model.MistypedArgument, a.Name, module.Lines(a.SrcRange), model.BrokenCall{Reason: reason, Declared: declarationSite(callee, variable, "type")})
				continue
			}
			if condition, rejected := l.rejection(ctx, callee, variable, value); rejected {
				add(model.InvalidValue, a.Name, module.Lines(a.SrcRange), model.BrokenCall{Declared: condition})
			}
			l.checkAttributes(callee, variable, a, call.Address, callee.Prefix+"argument.")
		}
	}
	for _, name := range unset {
		if variable := callee.Find("var." + name); variable.Required() && !slices.Contains(meant, name) {
			add(model.MissingArgument, name, call.Header, model.BrokenCall{Declared: declarationSite(callee, variable)})
		}
	}
}

// checkValues compares a .tfvars file with the root's variables.
func (l *loader) checkValues(file *module.File) {
	// Variables on their own are shared by other roots, and the files beside them may be for any of those.
	if !l.top.Complete() || len(l.top.All(module.Variable)) == len(l.top.Blocks) && !LoadsByItself(l.top.Dir, file.Name) && path.Dir(file.Name) != l.top.Dir {
		return
	}
	for _, a := range module.Attributes(file.Body) {
		c := model.BrokenCall{
			At:   model.Anchor("tfvars/"+path.Base(file.Name)+"/"+a.Name, module.Lines(a.SrcRange)),
			Name: a.Name, Caller: file.Name, Module: l.top.Dir,
		}
		if variable := l.top.Find("var." + a.Name); variable == nil && IsSharedValues(file.Name) && slices.Contains(l.Borrowed, file.Name) {
			continue // It is for another of the roots that share the file.
		} else if variable == nil {
			unset := slices.DeleteFunc(l.top.Names(module.Variable), func(name string) bool { return file.Body.Attributes[name] != nil })
			c.Problem, c.Nearest = model.IgnoredValue, suggest.NearTwin(a.Name, unset)
		} else if c.Reason = mismatch(module.Constant(a.Expr), variable); c.Reason != "" {
			c.Problem, c.Declared = model.MistypedArgument, declarationSite(l.top, variable, "type")
		} else {
			l.checkAttributes(l.top, variable, a, file.Name, "tfvars/"+path.Base(file.Name)+"/")
			continue
		}
		l.facts.BrokenCalls = append(l.facts.BrokenCalls, c)
	}
}

func (l *loader) checkDefaults(node *module.Node) {
	for _, variable := range node.All(module.Variable) {
		if variable.Required() || variable.Expr("type") == nil {
			continue
		}
		if reason := mismatch(variable.Constant("default"), variable); reason != "" {
			p := module.Problem{Cause: fmt.Sprintf("The default of `%s` does not fit its type: %s.", variable.Address, reason), Fix: "Change the default, or the type."}
			l.addFault(p, model.Fault{
				At:     model.Anchor(node.Prefix+"default/"+variable.Name, module.Lines(variable.Expr("default").Range())),
				Causes: []model.Site{declarationSite(node, variable, "type")},
			})
		}
	}
}

var templateMark = regexp.MustCompile(`\{\{|\{%|<%|#\{|= *\$|= *<[A-Za-z]|ENC\[|\$ANSIBLE_VAULT`)

func isTemplated(text []byte) bool { return templateMark.Match(text) }

// staticValue evaluates an expression with each variable an unknown value of its declared type.
// Whatever is wrong with the result is therefore wrong for every input.
func staticValue(node *module.Node, expr hclsyntax.Expression, depth int) cty.Value {
	traversals := hclsyntax.Variables(expr)
	if depth > 2 || depth > 0 && len(traversals) > 8 || module.HasLoop(expr) {
		return cty.DynamicVal
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}}
	named := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, traversal := range traversals {
		root := traversal.RootName()
		scope.Variables[root] = cty.DynamicVal
		address, _ := module.SplitAddress(traversal)
		switch b := node.Find(address); {
		case b == nil:
		case b.Kind == module.Variable:
			constraint, _ := b.Constraint()
			if named[root][b.Name] = cty.DynamicVal; !constraint.HasDynamicTypes() {
				named[root][b.Name] = cty.UnknownVal(constraint.WithoutOptionalAttributesDeep())
			}
		case b.Kind == module.Local:
			named[root][b.Name] = staticValue(node, b.Expr("value"), depth+1)
		}
	}
	for root, values := range named {
		scope.Variables[root] = cty.ObjectVal(values)
	}
	value, diagnostics := expr.Value(scope)
	if diagnostics.HasErrors() {
		return cty.DynamicVal
	}
	return value
}

// mismatch says why a variable rejects a value, or returns "". cty's messages name types and keys, never values.
func mismatch(value cty.Value, variable *module.Block) string {
	constraint, defaults := variable.Constraint()
	if constraint.HasDynamicTypes() && !value.IsWhollyKnown() {
		return ""
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	_, err := convert.Convert(value, constraint)
	if err == nil {
		return ""
	}
	if nested, ok := errors.AsType[cty.PathError](err); ok && len(nested.Path) > 0 || !constraint.IsPrimitiveType() && strings.Contains(err.Error(), "attribute") {
		return strings.ReplaceAll(err.Error(), `"`, "`")
	}
	return "it takes `" + model.ShortType(typeexpr.TypeString(constraint)) + "`"
}
