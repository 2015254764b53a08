package validate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
)

// scope is a place in an instance, with the names that are bound there.
type scope struct {
	place
	m     *instance
	bound *hcl.EvalContext
	// silent is set in JSON, where an iterator looks like a resource and a block like an object.
	silent bool
	// iterators are those of the dynamic blocks around it, which may hide the language's own names.
	iterators []string
	// dormant is set in a dynamic block in the first pass, since Terraform evaluates only the blocks that it makes.
	dormant bool
	// inStatement is set outside declarations, where nothing else looks for undeclared names.
	inStatement bool
}

func (s scope) within(name string) scope {
	s.place = s.in(name)
	return s
}

// blame reports a problem with an expression, together with the lines that its values come from.
func (s scope) blame(p Problem, expr hcl.Expression, more ...source.Range) {
	if s.dormant {
		p.Doubtful, p.Cause = true, p.Cause+" That shows as soon as the `dynamic` block has an element."
	}
	if p.Causes = append(s.causes(expr), more...); !s.silent {
		s.report(p)
	}
}

func (s scope) causes(expr hcl.Expression) []source.Range {
	const maxCauses = 8
	var lines []source.Range
	var follow func(m *instance, expr hcl.Expression)
	follow = func(m *instance, expr hcl.Expression) {
		for _, traversal := range expr.Variables() {
			address, _ := module.SplitAddress(traversal)
			b, from := m.Find(address), m
			if b == nil {
				continue
			}
			var a *hclsyntax.Attribute
			for _, name := range []string{"type", "default", "value", "for_each", "count"} {
				if next := b.Body.Attributes[name]; next != nil && (b.Type == "" && b.Kind != module.Call) != (name == "count" || name == "for_each") && (name != "default" || !m.static) {
					a = next
				}
			}
			if b.Kind == module.Variable && m.given(b) != nil {
				a, from = m.given(b), m.caller
			}
			if a != nil && len(lines) < maxCauses && !slices.Contains(lines, module.Lines(a.SrcRange)) {
				if lines = append(lines, module.Lines(a.SrcRange)); from != nil {
					follow(from, a.Expr)
				}
			}
		}
	}
	follow(s.m, expr)
	return lines
}

// evaluate returns an argument's value, and reports its first error. A missing or failed one is unknown.
func (s scope) evaluate(a *hclsyntax.Attribute) (v cty.Value) {
	if a == nil {
		return cty.DynamicVal
	}
	// cty panics over some combinations of unknown types, which prove nothing.
	defer func() {
		if recover() != nil {
			v = cty.DynamicVal
		}
	}()
	e := &evaluation{scope: s.within(a.Name)}
	if s.m.static && !s.silent {
		for _, traversal := range a.Expr.Variables() {
			e.checkRoot(traversal)
		}
	}
	v, diagnostics := e.value(a.Expr, s.bound)
	if s.weigh(v); !s.spend(0) {
		return cty.DynamicVal
	}
	if diagnostics.HasErrors() {
		e.explain(diagnostics[0], a)
		return cty.DynamicVal
	}
	// Marks spread further through what is unknown than they would through its value.
	if e.unseen {
		v, _ = v.UnmarkDeep()
	}
	return v
}

// typed evaluates one of the language's own arguments.
func (s scope) typed(a *hclsyntax.Attribute, t cty.Type) cty.Value {
	given := s.evaluate(a)
	v, err := convert.Convert(given, t)
	if err != nil {
		s.blame(s.in(a.Name).problem("type", a.Expr.Range(), "Change the value.", "`%s` of `%s` must be a %s, and is %s that is none.", a.Name, s.owner, t.FriendlyName(), described(given.Type())), a.Expr)
		return cty.UnknownVal(t)
	}
	return v
}

// evaluation is that of one argument.
type evaluation struct {
	scope
	// attempts counts the calls of try and can around the expression at hand.
	attempts int
	// unseen is set once it has read something that is unknown here, but perhaps not to Terraform.
	unseen bool
}

// explanation words an error without HCL's detail, which may quote a value.
type explanation struct{ cause, fix string }

func (e *evaluation) explain(d *hcl.Diagnostic, a *hclsyntax.Attribute) {
	at, blamed := a.Expr.Range(), hcl.Expression(a.Expr)
	if d.Subject != nil {
		at = *d.Subject
	}
	if d.Expression != nil {
		blamed = d.Expression
	}
	words, ok := d.Extra.(explanation)
	if !ok {
		words = explanation{summary(d), "Check the types and values that meet here."}
	}
	subject := "`" + a.Name + "` of `" + e.owner + "`"
	if b := e.m.Find(e.owner); b != nil && (b.Kind == module.Local || b.Kind == module.Output && a.Name == "value") {
		subject = "`" + e.owner + "`"
	}
	e.blame(e.problem("value", at, words.fix, "%s cannot be evaluated: %s.", subject, words.cause), blamed)
}

func failure(expr hcl.Expression, at hcl.Range, cause, fix string) (cty.Value, hcl.Diagnostics) {
	return cty.DynamicVal, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: cause, Subject: &at, Expression: expr, Extra: explanation{cause, fix}}}
}

// metered hands the evaluation of a part back from HCL, so that its cost is counted and its names are resolved.
type metered struct {
	hclsyntax.Expression
	e *evaluation
}

func (x metered) Value(bound *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diagnostics := x.e.value(x.Expression, bound)
	if x.e.weigh(v); !x.e.spend(0) {
		return cty.DynamicVal, nil
	}
	return v, diagnostics
}

func (e *evaluation) part(expr hclsyntax.Expression) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	return metered{expr, e}
}

func (e *evaluation) parts(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	all := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		all[i] = e.part(expr)
	}
	return all
}

// value lets HCL evaluate a copy of the node, since syntax trees are shared.
func (e *evaluation) value(expr hclsyntax.Expression, bound *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if !e.spend(1) {
		return cty.DynamicVal, nil
	}
	switch x := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		v, rest := e.resolve(x.Traversal, bound)
		return e.traverse(v, rest, x)
	case *hclsyntax.RelativeTraversalExpr:
		v, diagnostics := e.value(x.Source, bound)
		if diagnostics.HasErrors() {
			return cty.DynamicVal, diagnostics
		}
		return e.traverse(v, x.Traversal, x)
	case *hclsyntax.IndexExpr:
		v, diagnostics := e.value(x.Collection, bound)
		key, more := e.value(x.Key, bound)
		if diagnostics = append(diagnostics, more...); diagnostics.HasErrors() {
			return cty.DynamicVal, diagnostics
		}
		return e.traverse(v, hcl.Traversal{hcl.TraverseIndex{Key: key, SrcRange: x.BracketRange}}, x)
	case *hclsyntax.FunctionCallExpr:
		return e.call(x, bound)
	case *hclsyntax.ConditionalExpr:
		return e.choose(x, bound)
	case *hclsyntax.ParenthesesExpr:
		return e.value(x.Expression, bound)
	case *hclsyntax.TemplateWrapExpr:
		return e.value(x.Wrapped, bound)
	case *hclsyntax.ObjectConsKeyExpr:
		if _, named := x.Wrapped.(*hclsyntax.ScopeTraversalExpr); x.ForceNonLiteral || !named && hcl.ExprAsKeyword(x.Wrapped) == "" {
			return e.value(x.Wrapped, bound)
		}
	case *hclsyntax.TemplateExpr:
		expr = &hclsyntax.TemplateExpr{Parts: e.parts(x.Parts), SrcRange: x.SrcRange}
	case *hclsyntax.TemplateJoinExpr:
		expr = &hclsyntax.TemplateJoinExpr{Tuple: e.part(x.Tuple)}
	case *hclsyntax.TupleConsExpr:
		expr = &hclsyntax.TupleConsExpr{Exprs: e.parts(x.Exprs), SrcRange: x.SrcRange, OpenRange: x.OpenRange}
	case *hclsyntax.ObjectConsExpr:
		c := *x
		c.Items, expr = slices.Clone(x.Items), &c
		for i, item := range x.Items {
			c.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: e.part(item.KeyExpr), ValueExpr: e.part(item.ValueExpr)}
		}
	case *hclsyntax.ForExpr:
		c := *x
		c.CollExpr, c.KeyExpr, c.ValExpr, c.CondExpr, expr = e.part(x.CollExpr), e.part(x.KeyExpr), e.part(x.ValExpr), e.part(x.CondExpr), &c
	case *hclsyntax.SplatExpr:
		c := *x
		c.Source, c.Each, expr = e.part(x.Source), e.part(x.Each), &c
	case *hclsyntax.BinaryOpExpr:
		c := *x
		c.LHS, c.RHS, expr = e.part(x.LHS), e.part(x.RHS), &c
	case *hclsyntax.UnaryOpExpr:
		c := *x
		c.Val, expr = e.part(x.Val), &c
	}
	return expr.Value(bound)
}

// evaluated is an expression whose result is already known.
type evaluated struct {
	hclsyntax.Expression
	value       cty.Value
	diagnostics hcl.Diagnostics
}

func (x evaluated) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return x.value, x.diagnostics
}

func (e *evaluation) evaluated(expr hclsyntax.Expression, bound *hcl.EvalContext) evaluated {
	v, diagnostics := e.part(expr).Value(bound)
	return evaluated{expr, v, diagnostics}
}

func (e *evaluation) choose(x *hclsyntax.ConditionalExpr, bound *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition, yes, no := e.evaluated(x.Condition, bound), e.evaluated(x.TrueResult, bound), e.evaluated(x.FalseResult, bound)
	// The result takes a type that suits both branches, so that it is in doubt when one of theirs is.
	if isVague(yes.value) && !yes.diagnostics.HasErrors() || isVague(no.value) && !no.diagnostics.HasErrors() {
		yes.value, no.value, e.unseen = cty.DynamicVal, cty.DynamicVal, true
	}
	return (&hclsyntax.ConditionalExpr{Condition: condition, TrueResult: yes, FalseResult: no, SrcRange: x.SrcRange}).Value(bound)
}

func lookUp(bound *hcl.EvalContext, name string) (cty.Value, bool) {
	for ; bound != nil; bound = bound.Parent() {
		if v, ok := bound.Variables[name]; ok {
			return v, true
		}
	}
	return cty.NilVal, false
}

// resolve returns the value that a reference starts with, and the steps that remain.
func (e *evaluation) resolve(traversal hcl.Traversal, bound *hcl.EvalContext) (cty.Value, hcl.Traversal) {
	if v, ok := lookUp(bound, traversal.RootName()); ok {
		return v, traversal[1:]
	}
	address, rest := module.SplitAddress(traversal)
	switch b := e.m.Find(address); {
	case b != nil && b.Kind != module.Output:
		return e.m.value(b), rest
	case address == "path.module":
		dir, _ := filepath.Rel(e.Tree.Nodes[0].Dir, e.m.Dir) // Both start at the top of the repository.
		return cty.StringVal(filepath.ToSlash(dir)), rest
	case strings.HasPrefix(address, "path."), address == "terraform.workspace":
		return cty.UnknownVal(cty.String), rest
	default:
		return cty.DynamicVal, nil
	}
}

func (e *evaluation) traverse(v cty.Value, steps hcl.Traversal, whole hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	for _, step := range steps {
		attribute, named := step.(hcl.TraverseAttr)
		if s := shapeOf(v.Type()); s != nil && named && !v.Type().HasAttribute(attribute.Name) {
			e.lacks(s, attribute)
			v = cty.DynamicVal
			break
		}
		next, diagnostics := step.TraversalStep(v)
		switch t := v.Type(); {
		case !diagnostics.HasErrors():
			v = next
		case shapeOf(t) != nil && shapeOf(t).fit != exact && isText(step):
			v = cty.DynamicVal
		case v.IsNull():
			return failure(whole, step.SourceRange(), "it reads a part of a value that is null", "Test for null first, or use `try`.")
		case named && (t.IsObjectType() || t.IsMapType()):
			return failure(whole, step.SourceRange(), "there is no attribute `"+attribute.Name+"`", didYouMean(twinKey(v, attribute.Name), "Add it where the value is set, or use `try`."))
		case named:
			return failure(whole, step.SourceRange(), described(t)+" has no attribute `"+attribute.Name+"`", "Check the type of what stands before it.")
		case t.IsSetType() || t.IsPrimitiveType():
			return failure(whole, step.SourceRange(), described(t)+" cannot be indexed", "Use `tolist` or `one` on a set.")
		default:
			return failure(whole, step.SourceRange(), "the key or index names no element", "Add the element, or use `try` or `lookup` with a fallback.")
		}
	}
	e.unseen = e.weigh(v) || e.unseen
	return v, nil
}

func isText(step hcl.Traverser) bool {
	index, ok := step.(hcl.TraverseIndex)
	return ok && index.Key.Type() == cty.String
}

// twinKey suggests only an object's attributes, since the keys of a sensitive value may be secret.
func twinKey(v cty.Value, name string) string {
	if !v.Type().IsObjectType() || v.IsMarked() {
		return ""
	}
	var names []string
	for key := range v.Type().AttributeTypes() {
		names = append(names, key)
	}
	return suggest.NearTwin(name, names)
}

func (e *evaluation) lacks(s *shape, attribute hcl.TraverseAttr) {
	if e.attempts == 0 && !e.silent {
		twin := s.twin(attribute.Name, namesOf(s.schema))
		p := e.in(attribute.Name).problem("attribute", attribute.SrcRange, didYouMean(twin, "Look it up in the provider's documentation."), "`%s` has no attribute `%s`.", s.name, attribute.Name)
		e.judge(s.release, p, twin != "")
	}
}

// builtinAttributes lists what the language's own objects hold.
var builtinAttributes = map[string][]string{
	"count": {"index"}, "each": {"key", "value"}, "path": {"module", "root", "cwd"},
	"terraform": {"workspace", "env", "applying"}, "tofu": {"workspace", "applying"},
}

// checkRoot checks the start of a reference, as Terraform does even in a branch that is not taken.
func (e *evaluation) checkRoot(traversal hcl.Traversal) {
	root, at := traversal.RootName(), traversal.SourceRange()
	address, _ := module.SplitAddress(traversal)
	_, bound := lookUp(e.bound, root)
	allowed, name := builtinAttributes[root], strings.TrimPrefix(address, root+".")
	switch {
	case bound && (allowed == nil || slices.Contains(e.iterators, root)), root == "caller", root == module.StandInRoot:
	case root == "self":
		e.reject("reference", at, "Name the value itself.", "`self` exists only in provisioners, connections and postconditions.")
	case address == "":
		e.reject("reference", at, "Put a string in quotes, or write the whole address, such as `var.NAME`.", "`%s` alone refers to nothing.", root)
	case allowed != nil && !slices.Contains(allowed, name):
		fix := "It has `" + strings.Join(allowed, "`, `") + "`."
		if root == "each" && suggest.Misspelling(name, allowed) == "" {
			fix = didYouMean("each.value."+name, "")
		}
		e.reject("reference", at, fix, "`%s` has no attribute `%s`.", root, name)
	case (root == "count" || root == "each") && !bound:
		e.reject("reference", at, "Use another value.", "`%s` has no value here.", address)
	case allowed == nil && e.inStatement && e.m.Find(address) == nil && !e.Open(e.node):
		e.in(address).reject("undeclared", at, "Declare it, or remove its uses.", "`%s` is used, but `%s` does not declare it.", address, e.m.Dir)
	}
}
