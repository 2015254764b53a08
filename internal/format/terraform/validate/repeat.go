package validate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/format/terraform/module"
)

// repetition is the instances of a block.
type repetition struct {
	// by is count, for_each, enabled or "".
	by    string
	known bool
	keys  []string
	// scopes binds count or each for each instance. There is none when the instances are unknown, since there may be
	// none, except in the first pass, which always has one.
	scopes []*hcl.EvalContext
}

// collect returns what the block's address refers to.
func (r *repetition) collect(t cty.Type, one func(i int) cty.Value) cty.Value {
	switch {
	case r.by == "":
		return one(0)
	case r.by == "enabled", !r.known && t == cty.DynamicPseudoType:
		return cty.DynamicVal
	case !r.known && r.by == "count":
		return cty.UnknownVal(cty.List(t))
	case !r.known:
		return cty.UnknownVal(cty.Map(t))
	}
	items, fields := make([]cty.Value, len(r.scopes)), map[string]cty.Value{}
	for i := range items {
		if items[i] = one(i); r.by == "for_each" {
			fields[r.keys[i]] = items[i]
		}
	}
	if r.by == "count" {
		return cty.TupleVal(items)
	}
	return cty.ObjectVal(fields)
}

func bind(outer *hcl.EvalContext, name string, value cty.Value) *hcl.EvalContext {
	inner := outer.NewChild()
	inner.Variables = map[string]cty.Value{name: value}
	return inner
}

func pair(key, value cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})
}

func (m *instance) repeat(b *module.Block) *repetition {
	if m.repeats[b] != nil {
		return m.repeats[b]
	}
	r, s := &repetition{}, m.scope(b)
	m.repeats[b] = r
	anyOne := s.bound
	switch {
	case b.Expr("count") != nil:
		r.by, anyOne = "count", bind(s.bound, "count", cty.ObjectVal(map[string]cty.Value{"index": cty.UnknownVal(cty.Number)}))
		s.count(r, b.Body.Attributes["count"])
	case b.Expr("for_each") != nil:
		r.by = "for_each"
		anyOne = bind(s.bound, "each", pair(cty.UnknownVal(cty.String), s.forEach(r, b.Body.Attributes["for_each"])))
	case b.Expr("lifecycle") != nil && fieldsOf(b.Expr("lifecycle"))["enabled"] != nil,
		slices.ContainsFunc(blocksOf(b.Body, "lifecycle"), func(l *hclsyntax.Block) bool { return l.Body.Attributes["enabled"] != nil }):
		r.by = "enabled"
	}
	if m.static || r.by == "" {
		r.known, r.scopes = false, []*hcl.EvalContext{anyOne}
	}
	return r
}

func (s scope) misrepeated(a *hclsyntax.Attribute, fix, what string) {
	s.blame(s.in(a.Name).problem("repeat", a.Expr.Range(), fix, "The `%s` of `%s` %s.", a.Name, s.owner, what), a.Expr)
}

func (s scope) count(r *repetition, a *hclsyntax.Attribute) {
	v, marks := s.typed(a, cty.Number).Unmark()
	if !v.IsKnown() {
		s.awaits(a, marks, "Count something that the configuration sets, such as a boolean variable, or apply in two steps.")
		return
	}
	if v.IsNull() || !v.AsBigFloat().IsInt() || v.AsBigFloat().Sign() < 0 {
		s.misrepeated(a, "Make it 0 or more.", "is not a whole number of instances")
		return
	}
	n, _ := v.AsBigFloat().Int64()
	r.known = n <= maxInstances && s.spend(int(n)*stepsPerInstance)
	for i := int64(0); r.known && i < n; i++ {
		r.scopes = append(r.scopes, bind(s.bound, "count", cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(i)})))
	}
}

// forEach returns what is known of every each.value.
func (s scope) forEach(r *repetition, a *hclsyntax.Attribute) cty.Value {
	whole := s.evaluate(a)
	v, marks := whole.Unmark()
	t := v.Type()
	secret, isSecret := sensitiveIn(cty.True.WithMarks(marks))
	switch {
	case v.IsNull():
		s.misrepeated(a, "Use an empty map or set for no instances.", "is null")
	case t.IsListType() && holdsResource(t), t == cty.DynamicPseudoType && len(marks) == 0:
	case t.IsListType(), t.IsTupleType(), t.IsPrimitiveType():
		s.misrepeated(a, "Wrap a list in `toset`, or build a map.", "is "+described(t)+", and must be a map or a set of strings")
	case isSecret && !secret.doubtful && !s.m.static:
		s.misrepeated(a, "Use `nonsensitive` on the keys, if they are no secret.", "holds the sensitive `"+secret.address+"`, whose keys would show in addresses")
	case !v.IsKnown(), t.IsSetType() && !v.IsWhollyKnown():
		s.awaits(a, marks, "Use a map whose keys the configuration sets, with the new values as its elements.")
	case t.IsSetType() && v.LengthInt() > 0 && (t.ElementType() != cty.String || slices.ContainsFunc(v.AsValueSlice(), cty.Value.IsNull)):
		s.misrepeated(a, "Make each element a string, or build a map.", "is a set with elements that are not strings")
	case v.LengthInt() <= maxInstances && s.spend(v.LengthInt()*stepsPerInstance):
		r.known = true
		for key, value := range v.Elements() {
			r.keys, r.scopes = append(r.keys, key.AsString()), append(r.scopes, bind(s.bound, "each", pair(key, value)))
		}
	}
	return cty.DynamicVal
}

// awaits reports instances that are unknown only because some resources do not exist yet.
func (s scope) awaits(a *hclsyntax.Attribute, marks cty.ValueMarks, fix string) {
	var addresses []string
	for mark := range marks {
		if made, ok := mark.(applied); ok {
			addresses = append(addresses, string(made))
		}
	}
	if slices.Sort(addresses); len(addresses) > 0 {
		p := s.in(a.Name).problem("unknown", a.Expr.Range(), fix, "The `%s` of `%s` depends on `%s`, which the same apply creates, so its instances cannot be planned.",
			a.Name, s.owner, strings.Join(addresses, "`, `"))
		p.Awaits = addresses
		s.blame(p, a.Expr)
	}
}
