package validate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/source"
)

const (
	// maxInstances bounds the instances of one block, beyond which they count as unknown.
	maxInstances = 256
	// An instance costs more than an expression, since it is kept in memory and module calls multiply.
	stepsPerInstance, stepsPerModule = 16, 64
	// maxDepth bounds a chain of references.
	maxDepth = 200
)

// instance is one instance of a module.
type instance struct {
	*checker
	*module.Node
	// static is set in the first pass, where one instance stands for all.
	static bool
	// caller is the instance that holds the call, and bound is its count or each. files are the top module's values.
	caller *instance
	bound  *hcl.EvalContext
	files  []*module.File

	values  map[*module.Block]cty.Value
	repeats map[*module.Block]*repetition
	// children holds the instances of each local call, in the order of its repetition.
	children map[*module.Block][]*instance
}

func (c *checker) newInstance(node *module.Node, static bool) *instance {
	c.spend(stepsPerModule + len(node.Blocks))
	return &instance{
		checker: c, Node: node, static: static,
		values: map[*module.Block]cty.Value{}, repeats: map[*module.Block]*repetition{}, children: map[*module.Block][]*instance{},
	}
}

func (m *instance) scope(b *module.Block) scope {
	return scope{place: place{checker: m.checker, node: m.Node, owner: b.Address}, m: m, bound: &hcl.EvalContext{}, silent: b.File.IsJSON()}
}

// check evaluates everything in the instance, and in those that it calls.
func (m *instance) check() {
	for _, b := range m.Blocks {
		if !m.spend(1) {
			return
		}
		m.value(b)
		switch s := m.scope(b); b.Kind {
		case module.Variable:
			m.checkValidations(b)
		case module.Output:
			s.conditions(b.Body, "precondition")
		case module.Call:
			for i, bound := range m.repeat(b).scopes {
				s.bound = bound
				m.checkCall(s, b, i)
			}
		case module.Resource, module.Data, module.Ephemeral:
			for _, s.bound = range m.repeat(b).scopes {
				s.resource(b)
			}
		case module.Local, module.Action:
		}
	}
	for _, b := range m.Others {
		s := scope{place: place{checker: m.checker, node: m.Node, owner: strings.Join(append([]string{b.Type}, b.Labels...), ".")}, m: m, bound: &hcl.EvalContext{}}
		if m.static && !strings.HasSuffix(b.TypeRange.Filename, ".json") {
			s.statement(b)
		}
	}
}

func (m *instance) checkCall(s scope, b *module.Block, i int) {
	callee := m.Children[b.Name]
	for _, a := range module.Attributes(b.Body) {
		if _, meta := grammars["module"].arguments[a.Name]; meta || !m.static && m.children[b] != nil {
			continue
		}
		if value := s.evaluate(a); callee != nil && callee.Find("var."+a.Name) != nil {
			s.conform(value, callee.Find("var."+a.Name), a)
		}
	}
	if i < len(m.children[b]) {
		m.children[b][i].check()
	}
}

// value returns what a declaration's address refers to. What needs itself, if only by way of a whole module, is unknown.
func (m *instance) value(b *module.Block) cty.Value {
	if v, started := m.values[b]; started {
		return v
	}
	m.values[b] = cty.DynamicVal
	if m.depth++; m.depth < maxDepth {
		m.values[b] = m.compute(b)
	}
	m.depth--
	return m.values[b]
}

func (m *instance) compute(b *module.Block) cty.Value {
	s := m.scope(b)
	switch b.Kind {
	case module.Variable:
		return m.variable(b)
	case module.Local:
		return s.evaluate(b.Body.Attributes["value"])
	case module.Output:
		return m.output(s, b)
	case module.Call:
		return m.call(b)
	case module.Resource, module.Data, module.Ephemeral:
		one, r := m.resourceValue(b), m.repeat(b)
		return r.collect(one.Type(), func(int) cty.Value { return one })
	default:
		return cty.DynamicVal
	}
}

// given returns the argument or .tfvars entry that sets a variable, or nil.
func (m *instance) given(b *module.Block) *hclsyntax.Attribute {
	if m.caller != nil {
		return m.Call.Body.Attributes[b.Name]
	}
	for _, file := range slices.Backward(m.files) {
		if a := file.Body.Attributes[b.Name]; a != nil {
			return a
		}
	}
	return nil
}

func (m *instance) variable(b *module.Block) cty.Value {
	constraint, _ := b.Constraint()
	v := cty.DynamicVal
	switch a, s := m.given(b), m.scope(b); {
	case m.static, m.caller == nil && m.Overridden != nil && m.Overridden(b.Name, m.files):
	case a != nil && m.caller != nil:
		s = m.caller.scope(m.Call)
		s.bound = m.bound
		v = s.conform(s.evaluate(a), b, a)
	case a != nil:
		v, _ = converted(module.Constant(a.Expr), b)
	case !b.Required():
		// A root's empty default mostly stands for a value that comes from outside the repository.
		if v, _ = converted(b.Constant("default"), b); m.caller == nil && isEmpty(v) {
			v = cty.DynamicVal
		}
	}
	if v.IsNull() && !b.Nullable() {
		if v = cty.DynamicVal; !b.Required() {
			v, _ = converted(b.Constant("default"), b)
		}
	}
	if !v.IsKnown() && v.Type() == cty.DynamicPseudoType && !constraint.HasDynamicTypes() {
		v = cty.UnknownVal(constraint.WithoutOptionalAttributesDeep()).WithSameMarks(v)
	}
	if b.True("sensitive") {
		return v.Mark(sensitive{address: b.Address})
	}
	return v
}

func isEmpty(v cty.Value) bool {
	return v.IsKnown() && (v.IsNull() || v.RawEquals(cty.StringVal("")) || v.CanIterateElements() && v.LengthInt() == 0)
}

// converted returns a value as a variable holds it. One that does not fit is unknown.
func converted(v cty.Value, variable *module.Block) (result cty.Value, fits bool) {
	defer func() {
		if recover() != nil {
			result, fits = cty.DynamicVal, true
		}
	}()
	constraint, defaults := variable.Constraint()
	if defaults != nil && !v.IsNull() {
		v = defaults.Apply(v)
	}
	result, err := convert.Convert(v, constraint)
	if err != nil {
		return cty.DynamicVal, isVague(v) && !constraint.IsPrimitiveType() && (constraint.HasDynamicTypes() || holdsResource(v.Type()))
	}
	return result, true
}

func (s scope) conform(v cty.Value, variable *module.Block, a *hclsyntax.Attribute) cty.Value {
	result, fits := converted(v, variable)
	if constraint, _ := variable.Constraint(); !fits {
		p := s.in(a.Name).problem("type", a.Expr.Range(), "Change the value, or the type.", "`%s` of `%s` takes `%s`, and is given %s that does not fit.",
			a.Name, s.owner, shortType(constraint), described(v.Type()))
		s.blame(p, a.Expr, variable.Header)
	}
	return result
}

func shortType(t cty.Type) string {
	switch {
	case t.IsObjectType():
		return "object"
	case t.IsTupleType():
		return "tuple"
	case t.IsCollectionType():
		name, _, _ := strings.Cut(t.FriendlyName(), " ")
		return name + "(" + shortType(t.ElementType()) + ")"
	default:
		return typeexpr.TypeString(t)
	}
}

func described(t cty.Type) string {
	switch {
	case t.IsObjectType():
		return "an object"
	case t.IsTupleType():
		return "a list"
	default:
		return "a `" + shortType(t) + "`"
	}
}

func (m *instance) checkValidations(b *module.Block) {
	s := m.scope(b)
	for _, validation := range blocksOf(b.Body, "validation") {
		a := validation.Body.Attributes["condition"]
		if a == nil {
			continue
		}
		if used := a.Expr.Variables(); m.static && !slices.ContainsFunc(used, func(t hcl.Traversal) bool { address, _ := module.SplitAddress(t); return address == b.Address }) {
			s.reject("validation", a.Expr.Range(), "Make it test `"+b.Address+"`.", "The validation of `%s` does not refer to it.", b.Address)
		}
		if s.holds(validation) {
			continue
		}
		p := s.problem("validation", a.Expr.Range(), "Change the default, or the validation.", "The default of `%s` fails its validation.", b.Address)
		if p.Causes = s.causes(a.Expr); m.given(b) != nil {
			p.At, p.Rejects, p.Causes = module.Lines(m.given(b).SrcRange), b, []source.Range{p.At}
		}
		m.report(p)
	}
}

// holds evaluates a block with a condition, and is false only when that is known to fail.
func (s scope) holds(b *hclsyntax.Block) bool {
	s = s.within(b.Type)
	if s.m.static && b.Type == "validation" {
		s.typed(b.Body.Attributes["error_message"], cty.DynamicPseudoType) // OpenTofu asks for a text only once it fails.
	} else if s.m.static {
		s.typed(b.Body.Attributes["error_message"], cty.String)
	}
	a := b.Body.Attributes["condition"]
	v, _ := s.typed(a, cty.Bool).Unmark()
	if v.IsNull() {
		s.blame(s.problem("null", a.Expr.Range(), "Make it true or false.", "A condition of `%s` is null.", s.owner), a.Expr)
	}
	return s.m.static || !v.RawEquals(cty.False)
}

func (s scope) conditions(body *hclsyntax.Body, keyword string) {
	for _, b := range blocksOf(body, keyword) {
		if !s.holds(b) {
			expr := exprOf(b.Body, "condition")
			s.blame(s.problem(keyword, expr.Range(), "Change the values, or the condition.", "A %s of `%s` fails with the values that it is given.", keyword, s.owner), expr)
		}
	}
}

func (m *instance) output(s scope, b *module.Block) cty.Value {
	a := b.Body.Attributes["value"]
	v := s.evaluate(a)
	if b.Expr("type") != nil {
		return cty.DynamicVal
	}
	if b.True("sensitive") {
		return v.Mark(sensitive{address: m.Prefix + b.Address})
	}
	if secret, found := sensitiveIn(v); found && m.Parent == nil && m.Applied && !m.static && !b.True("ephemeral") {
		p := s.problem("sensitive", a.Expr.Range(), "Add `sensitive = true` to the output.", "The output `%s` holds the sensitive `%s`.", b.Name, secret.address)
		p.Doubtful = secret.doubtful
		s.blame(p, a.Expr, b.Header)
	}
	return v
}

func (m *instance) call(b *module.Block) cty.Value {
	r, callee := m.repeat(b), m.Children[b.Name]
	if m.static || callee == nil || !callee.Complete() || m.Open(callee) {
		return r.collect(cty.DynamicPseudoType, func(int) cty.Value { return cty.DynamicVal })
	}
	return r.collect(cty.DynamicPseudoType, func(i int) cty.Value {
		child, outputs := m.newInstance(callee, false), map[string]cty.Value{}
		child.caller, child.bound, m.children[b] = m, r.scopes[i], append(m.children[b], child)
		for _, output := range callee.All(module.Output) {
			outputs[output.Name] = child.value(output)
		}
		return cty.ObjectVal(outputs)
	})
}
