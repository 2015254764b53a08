package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/schemas"
	"github.com/planreview/planreview/internal/suggest"
)

// content is a body that a provider defines. Without a schema its expressions are still evaluated.
type content struct {
	*release
	// top is the schema of the whole resource, and schema that of this level.
	top, schema *schemas.Block
	name        string
	header      hcl.Range
	// meta holds the language's own names at this level.
	meta grammar
	// partial is set for a provider, whose required arguments may come from the environment.
	partial bool
}

// newerInCore are the arguments that later releases of Terraform gave to its built-in types.
var newerInCore = []string{"store"}

func (s scope) resource(b *module.Block) {
	if s.silent {
		return
	}
	r := s.providerOf(s.node, b)
	schema := r.Block(string(b.Kind), b.Type)
	if schema == nil && r.Provider != nil && s.m.static {
		s.unknownType(r, b)
	}
	s.body(b.Body, content{release: r, top: schema, schema: schema, name: b.Type, header: headerOf(b), meta: grammars[grammars["file"].blocks[string(b.Kind)]]})
	own := s
	own.bound = bind(s.bound, "self", cty.DynamicVal)
	if s.m.static {
		own.bound = bind(s.bound, "self", s.m.resourceValue(b))
	}
	for _, nested := range b.Body.Blocks {
		switch {
		case nested.Type == "lifecycle":
			s.conditions(nested.Body, "precondition")
			own.conditions(nested.Body, "postcondition")
			s.ignored(r, schema, b, exprOf(nested.Body, "ignore_changes"))
		case s.m.static && (nested.Type == "provisioner" || nested.Type == "connection"):
			own.within(nested.Type).body(nested.Body, content{release: r, meta: grammars["provisioner"]})
		}
	}
}

func (s scope) unknownType(r *release, b *module.Block) {
	twin, other := suggest.Misspelling(b.Type, r.Types(string(b.Kind))), map[module.Kind]module.Kind{module.Resource: module.Data, module.Data: module.Resource}[b.Kind]
	p := s.problem("kind", headerOf(b), didYouMean(twin, "Look it up in the provider's documentation."), "The provider has no `%s` of the type `%s`.", b.Kind, b.Type)
	if r.Block(string(other), b.Type) != nil {
		// A later release often adds the one to the other.
		p.Fix, twin = "It exists as a `"+string(other)+"` block.", ""
	}
	s.judge(r, p, twin != "")
}

func (s scope) ignored(r *release, schema *schemas.Block, b *module.Block, expr hclsyntax.Expression) {
	list, ok := expr.(*hclsyntax.TupleConsExpr)
	if !ok || schema == nil || !s.m.static {
		return
	}
	for _, item := range list.Exprs {
		if traversal, ok := traversalOf(item); ok && !schema.Has(traversal.RootName()) {
			name := traversal.RootName()
			twin := r.twin(name, namesOf(schema))
			s.judge(r, s.in(name).problem("ignored", item.Range(), didYouMean(twin, "Remove it from `ignore_changes`."), "`%s` has no attribute `%s`.", b.Type, name), twin != "")
		}
	}
}

// statement checks the expressions of a block that declares nothing.
func (s scope) statement(b *hclsyntax.Block) {
	if s.inStatement = true; b.Body.Attributes["for_each"] != nil {
		s.evaluate(b.Body.Attributes["for_each"])
		s.bound = bind(s.bound, "each", pair(cty.DynamicVal, cty.DynamicVal))
	}
	switch {
	case b.Type == "provider" && len(b.Labels) == 1:
		r := s.provider(s.node, b.Labels[0])
		schema, first := r.Block("provider", ""), len(s.problems)
		s.body(b.Body, content{release: r, top: schema, schema: schema, name: s.owner, header: b.TypeRange, meta: grammars["provider"], partial: true})
		for i := first; i < len(s.problems) && !isUsed(s.node, b); i++ {
			s.problems[i].Doubtful, s.problems[i].Cause = true, s.problems[i].Cause+" That shows as soon as something uses this provider."
		}
	case b.Type == "import":
		s.typed(b.Body.Attributes["id"], cty.String)
	case b.Type == "check":
		s.inStatement = len(blocksOf(b.Body, "data")) == 0
		s.conditions(b.Body, "assert")
	}
}

// isUsed reports whether Terraform may evaluate a provider's block, which it does only for a resource or a call that gets it.
func isUsed(node *module.Node, provider *hclsyntax.Block) bool {
	name := provider.Labels[0]
	if alias := provider.Body.Attributes["alias"]; alias != nil {
		name += "." + module.Text(alias.Expr)
	}
	names := func(expr hclsyntax.Expression) bool {
		return expr != nil && (module.Text(expr) == name || slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return strings.Join(module.Names(t), ".") == name }))
	}
	isDefault := name == provider.Labels[0]
	return slices.ContainsFunc(node.Blocks, func(b *module.Block) bool {
		implied, _, _ := strings.Cut(b.Type, "_")
		return names(b.Expr("provider")) || names(b.Expr("providers")) || isDefault && (b.Kind == module.Call || implied == name && b.Expr("provider") == nil)
	}) || slices.ContainsFunc(node.Others, func(b *hclsyntax.Block) bool { return b.Type == "import" || b.Type == "check" })
}

func (s scope) body(body *hclsyntax.Body, c content) {
	for _, a := range module.Attributes(body) {
		if _, meta := c.meta.arguments[a.Name]; !meta {
			s.argument(a, c)
		}
	}
	for _, b := range body.Blocks {
		if _, meta := c.meta.blocks[b.Type]; meta {
			continue
		}
		name := meantBlock(b, c)
		inner := content{release: c.release, top: c.top, name: c.name + "." + name, header: b.TypeRange, partial: c.partial}
		if c.schema != nil && c.schema.Nested(name) != nil {
			inner.schema = c.schema.Nested(name).Block
		}
		if b.Type == "dynamic" {
			s.within(name).dynamic(b, inner)
		} else {
			s.within(name).body(b.Body, inner)
		}
	}
	if s.m.static && c.schema != nil {
		s.members(body, c)
	}
}

// meantBlock reads a misspelt block as the one that was meant, so that it does not hide the faults inside it.
func meantBlock(b *hclsyntax.Block, c content) string {
	name := blockName(b)
	if c.schema == nil || c.schema.Has(name) {
		return name
	}
	return cmp.Or(suggest.Misspelling(name, slices.Collect(maps.Keys(c.schema.Blocks))), name)
}

func blockName(b *hclsyntax.Block) string {
	if b.Type == "dynamic" && len(b.Labels) > 0 {
		return b.Labels[0]
	}
	return b.Type
}

func (s scope) dynamic(b *hclsyntax.Block, c content) {
	if s.m.static {
		s.block("dynamic", b)
	}
	a, iterator := b.Body.Attributes["for_each"], module.Iterator(b)
	each, _ := s.evaluate(a).Unmark()
	var elements []cty.Value
	switch {
	case each.IsNull(), each.Type().IsPrimitiveType():
		s.misrepeated(a, "Give it a list, a set or a map, and an empty one for no blocks.", "has no elements to make `"+blockName(b)+"` blocks of")
	case s.m.static:
		elements = append(elements, pair(cty.DynamicVal, cty.DynamicVal))
	case each.IsKnown() && each.CanIterateElements():
		for key, value := range each.Elements() {
			elements = append(elements, pair(key, value))
		}
	}
	inner := s
	inner.iterators, inner.dormant = append(slices.Clone(s.iterators), iterator), s.m.static
	for _, nested := range blocksOf(b.Body, "content") {
		for _, element := range elements {
			if inner.bound = bind(s.bound, iterator, element); s.spend(1) && iterator != "" {
				inner.body(nested.Body, c)
			}
		}
	}
}

func (s scope) argument(a *hclsyntax.Attribute, c content) {
	v := s.evaluate(a)
	if c.schema == nil {
		return
	}
	attribute, known := c.schema.Attributes[a.Name]
	wrong := func(fix, cause string, args ...any) {
		p := s.in(a.Name).problem("type", a.Expr.Range(), fix, "`%s` of `%s` "+cause+".", append([]any{a.Name, c.name}, args...)...)
		p.Causes, p.Doubtful = s.causes(a.Expr), s.dormant
		s.judge(c.release, p, c.fit == near)
	}
	switch v, _ = v.UnmarkDeep(); {
	case !known:
	case v.IsNull():
		if attribute.Required && !c.partial {
			wrong("Give it a value.", "is required, and is null")
		}
	case !attribute.Settable():
		wrong("Remove it.", "is set by the provider, and cannot be configured")
	case !fits(v, attribute.Type, c.fit):
		wrong("Change the value.", "takes `%s`, and is given %s that does not fit", shortType(attribute.Type), described(v.Type()))
	case attribute.Sensitive && v.IsKnown() && v.Type() == cty.String:
		s.Env.Secrets.Opaque(a.Name, v.AsString())
	case attribute.Type == cty.String && c.Source == "hashicorp/aws" && documentName.MatchString(a.Name):
		s.document(a, v)
	}
}

func fits(v cty.Value, t cty.Type, f fit) bool {
	for inner := t; f != exact && inner.IsCollectionType(); inner = inner.ElementType() {
		if inner.ElementType().IsObjectType() {
			return true // Its attributes are those of one release.
		}
	}
	_, err := convert.Convert(v, t)
	return err == nil || isVague(v) && t.HasDynamicTypes()
}

// members checks the names in a body against the schema.
func (s scope) members(body *hclsyntax.Body, c content) {
	written, plain := map[string]bool{}, map[string]int{}
	for name := range body.Attributes {
		written[name] = true
	}
	for _, b := range body.Blocks {
		written[blockName(b)] = true
	}
	unset := slices.DeleteFunc(append(namesOf(c.schema), c.meta.names()...), func(name string) bool {
		a, isAttribute := c.schema.Attributes[name]
		return written[name] && c.schema.Blocks[name] == nil || isAttribute && !a.Settable()
	})
	stranger := func(name, sort string, at hcl.Range) {
		twin := c.twin(name, unset)
		p := s.in(name).problem("member", at, didYouMean(twin, "Look it up in the provider's documentation."), "`%s` does not take %s named `%s`.", c.name, sort, name)
		home, elsewhere := homeOf(c.top, name)
		switch _, meta := c.meta.blocks[name]; {
		case c.Source == schemas.Core && slices.Contains(newerInCore, name):
			return
		case c.schema.Has(name) || meta:
			p.Cause, p.Fix, elsewhere = "`"+c.name+"` takes `"+name+"`, but not as "+sort+".", "An argument is written with `=`, and a block without.", true
		case elsewhere && twin == "":
			p.Fix = "It belongs " + home + "."
		}
		_, inLifecycle := grammars["lifecycle"].arguments[name]
		if inLifecycle = inLifecycle && strings.Contains(name, "_"); inLifecycle {
			p.Fix = "It belongs in the `lifecycle` block."
		}
		written[twin] = true
		s.judge(c.release, p, twin != "" || inLifecycle || elsewhere && c.fit == near)
	}
	for _, a := range module.Attributes(body) {
		_, meta := c.meta.arguments[a.Name]
		if _, known := c.schema.Attributes[a.Name]; !known && !meta {
			stranger(a.Name, "an argument", a.NameRange)
		}
	}
	for _, b := range body.Blocks {
		name := blockName(b)
		if _, meta := c.meta.blocks[b.Type]; meta {
			continue
		}
		if b.Type != "dynamic" {
			plain[name]++
		}
		switch nested := c.schema.Nested(name); {
		case nested == nil:
			stranger(name, "a block", b.TypeRange)
		case b.Type != "dynamic" && len(b.Labels) > 0 && nested.Mode != tfjson.SchemaNestingModeMap:
			s.judge(c.release, s.in(name).problem("labels", b.TypeRange, "Remove the quoted name.", "A `%s` block takes no label.", name), true)
		case plain[name] > nested.Max && nested.Max > 0 && nested.Mode != tfjson.SchemaNestingModeSet, plain[name] > 1 && nested.Mode == tfjson.SchemaNestingModeSingle:
			s.judge(c.release, s.in(name).problem("repeat", b.TypeRange, "Merge them.", "`%s` has more `%s` blocks than it takes.", c.name, name), c.fit == near)
		}
	}
	var missing []string
	for _, name := range namesOf(c.schema) {
		if nested := c.schema.Blocks[name]; !written[name] && !c.partial && (c.schema.Attributes[name].Required || nested != nil && nested.Min > 0) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		s.judge(c.release, s.in(strings.Join(missing, ",")).problem("missing", c.header, "Set it.", "`%s` needs `%s`.", c.name, strings.Join(missing, "`, `")), c.fit == near)
	}
}

// homeOf says where in a resource a name may be written, looking two levels down.
func homeOf(top *schemas.Block, name string) (string, bool) {
	takes := func(b *schemas.Block) bool { return b.Attributes[name].Settable() || b.Blocks[name] != nil }
	if takes(top) {
		return "at the top of the block", true
	}
	for _, outer := range slices.Sorted(maps.Keys(top.Blocks)) {
		if takes(top.Blocks[outer].Block) {
			return "in `" + outer + "`", true
		}
		for _, inner := range slices.Sorted(maps.Keys(top.Blocks[outer].Blocks)) {
			if takes(top.Blocks[outer].Blocks[inner].Block) {
				return "in `" + outer + "." + inner + "`", true
			}
		}
	}
	return "", false
}

// documentName matches the arguments in which a text that starts with a brace must be JSON.
var documentName = regexp.MustCompile(`(^|_)(policy|policies|policy_document|policy_json|event_pattern|dashboard_body)$|^definition$`)

// document finds JSON that does not parse. A template is read as far as its unknown parts stand inside strings.
func (s scope) document(a *hclsyntax.Attribute, v cty.Value) {
	parts := []hclsyntax.Expression{a.Expr}
	if template, ok := a.Expr.(*hclsyntax.TemplateExpr); ok {
		parts = template.Parts
	}
	text, whole, starts := "", true, []int{}
	for _, part := range parts {
		starts = append(starts, len(text))
		_, isLiteral := part.(*hclsyntax.LiteralValueExpr)
		_, isReference := part.(*hclsyntax.ScopeTraversalExpr)
		if isLiteral {
			text += module.Text(part)
		} else if len(parts) == 1 && v.IsKnown() && v.Type() == cty.String {
			text = v.AsString()
		} else if whole = isReference && strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(text), `"`)%2 == 1; !whole {
			break
		}
	}
	var parsed json.RawMessage
	slip, found := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &parsed))
	if !found || !strings.HasPrefix(strings.TrimSpace(text), "{") || !whole && int(slip.Offset) >= len(text) {
		return
	}
	offset := max(int(slip.Offset)-1, 0)
	i, _ := slices.BinarySearch(starts, offset+1)
	p := s.in(a.Name).problem("json", parts[i-1].Range(), "Check the commas, brackets and quotes on this line and the one before it, or use `jsonencode`.", "`%s` of `%s` is not valid JSON.", a.Name, s.owner)
	if p.At.EndLine > p.At.Line && len(a.Expr.Variables()) < len(parts) {
		p.At.Line, p.At.EndLine = min(p.At.EndLine, p.At.Line+strings.Count(text[starts[i-1]:offset], "\n")), 0
	}
	s.blame(p, a.Expr)
}
