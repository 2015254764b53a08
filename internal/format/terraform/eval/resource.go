package eval

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Resource is one instance of a resource or data source.
type Resource struct {
	Block *module.Block
	// Module is the instance of the module that declares it, and Key its own index with the brackets, or "".
	Module *Instance
	Key    string
	// Dormant is set when the block has no instance under the given settings.
	Dormant bool

	scope  *scope
	values map[string]*Value
}

// UnknownKey is the key of an instance that stands for any number of them.
const UnknownKey = "[*]"

// Address returns the full address.
func (r *Resource) Address() string { return r.Module.Address + r.Block.Address + r.Key }

// Dormant returns what an instance of a block would be, if its count or for_each gave it one.
func (m *Instance) Dormant(b *module.Block) *Resource {
	return &Resource{Block: b, Module: m, Dormant: true, scope: &scope{Instance: m}, values: map[string]*Value{}}
}

const tooMany = "`%s` has %d instances, which is more than %d, so one stands for them all"

// repeat makes a block's instances, and returns what its address refers to.
func (m *Instance) repeat(b *module.Block, instance func(key string, s *scope) *Value) *Value {
	top := &scope{Instance: m}
	counted := func(key string, index *Value) *Value {
		return instance(key, top.bind("count", object(map[string]*Value{"index": index})))
	}
	keyed := func(key string, k, v *Value) *Value {
		return instance(key, top.bind("each", object(map[string]*Value{"key": k, "value": v})))
	}
	anyNumber := func(item *Value) *Value {
		return list([]*Value{item}).with(func(v *Value) { v.open, v.uniform = true, true }).called(func() string { return item.spelled() })
	}
	switch {
	case b.Expr("count") != nil:
		m.repeats[b] = m.attribute(b, "count")
		n, known := m.repeats[b].integer()
		if n > maxInstances {
			m.e.skip(model.Limit, tooMany, m.Prefix+b.Address, n, maxInstances)
		}
		if !known || n < 0 || n > maxInstances {
			return anyNumber(counted(UnknownKey, unknown()))
		}
		items := make([]*Value, n)
		for i := range items {
			items[i] = counted("["+strconv.Itoa(i)+"]", number(i))
		}
		return list(items)
	case b.Expr("for_each") != nil:
		each := m.attribute(b, "for_each")
		m.repeats[b] = each
		keys, values := each.elements()
		if len(keys) > maxInstances {
			m.e.skip(model.Limit, tooMany, m.Prefix+b.Address, len(keys), maxInstances)
		}
		if each.kind != mapKind && each.kind != setKind || len(keys) > maxInstances || len(keys) == 0 && each.open {
			return anyNumber(keyed(UnknownKey, obscured(each).called(func() string { return "each.key" }), obscured(each).called(func() string { return "each.value" })))
		}
		fields, open := map[string]*Value{}, each.open
		for i, key := range keys {
			if key.Known() {
				fields[key.Text()] = keyed("["+strconv.Quote(key.Text())+"]", key, values[i])
			} else {
				keyed(UnknownKey, key, values[i])
				open = true
			}
		}
		if each.open {
			keyed(UnknownKey, unknown(), unknown())
		}
		return object(fields).opened(open).called(func() string { return m.Address + b.Address })
	default:
		return instance("", top)
	}
}

func (m *Instance) resource(b *module.Block, key string, s *scope) *Value {
	r := &Resource{Block: b, Module: m, Key: key, scope: s, values: map[string]*Value{}}
	m.resources[b] = append(m.resources[b], r)
	m.e.spend(1)
	return &Value{kind: lazyKind, of: r, lookup: r.refer, symbol: &symbol{write: r.spelled}}
}

// refer returns an attribute as another block sees it. What is not set may be filled in by the provider.
func (r *Resource) refer(name string) *Value {
	v := r.computed(name)
	if v == nil {
		v = r.Get(name)
	}
	own := func() string { return r.spelled() + "." + name }
	if s := attributeSecret(r, name); s != nil {
		hidden := &Value{secret: graver(v.secret, s), trail: &trail{at: r.Block.Header}}
		if v.IsNull() {
			return hidden.called(own)
		}
		return hidden.called(r.Module.e.hidden(v).String)
	}
	if v.IsNull() || name == "id" || r.Block.Expr(name) == nil && v.kind == listKind {
		v = unknown().called(own)
	}
	if v.of != nil && v.attribute != "" && name != "name" && name != "family" {
		return v // It hands on another resource's ID.
	}
	return v.with(func(v *Value) { v.of, v.attribute = r, name })
}

// computed knows the attributes that are only text made of the arguments.
func (r *Resource) computed(name string) *Value {
	switch t := provider.Of(r.Block.Type); {
	case name != t.Derived:
		return nil
	case t.Derivation == provider.RenderedTemplate:
		return r.scope.templateString(r.Get("template"), r.Get("vars"))
	case t.Derivation == provider.CloudInit:
		var contents []*Value
		for _, part := range r.Get("part").Items() {
			contents = append(contents, part.Get("content"), text("\n"))
		}
		parts := concatenate(contents...)
		return obscured(parts).called(r.spelled).with(func(v *Value) { v.wrapped = parts })
	case t.Derivation == provider.RepositoryURL && r.Get("name").isString():
		return concatenate(named("registry"), text("/"), r.Get("name"))
	case t.Derivation == provider.PolicyDocument:
		return r.policyDocument()
	case t.Derivation == provider.FileContent && r.Block.Kind == module.Data:
		return r.scope.file(r.Get("filename"))
	default:
		return nil
	}
}

// Get returns an argument or the list of nested blocks of one type, and null when there is none.
func (r *Resource) Get(name string) *Value {
	return r.Module.once(r.values, name, r.Block.Address+"."+name, func() *Value { return r.scope.argument(r.Block.Body, name) })
}

// Body returns the named arguments, or all when there are no names.
func (r *Resource) Body(names ...string) *Value {
	if len(names) == 0 {
		names = slices.DeleteFunc(r.names(), func(name string) bool { return name == "tags" || name == "description" })
	}
	fields := make(map[string]*Value, len(names))
	for _, name := range names {
		fields[name] = r.Get(name)
	}
	return object(fields).Via(r.Block.Header)
}

// Arguments returns all that the provider or module is given.
func (r *Resource) Arguments() *Value {
	fields := map[string]*Value{}
	for _, name := range r.names() {
		fields[name] = r.Get(name)
	}
	return object(fields).Via(r.Block.Header)
}

// Element returns the lines that give an instance its place in a for_each.
func (r *Resource) Element() []source.Range {
	for s := r.scope; s != nil; s = s.caller {
		if each := s.binding("each"); each != nil {
			return each.value.fields["value"].Origins()
		}
	}
	return nil
}

func (r *Resource) names() []string {
	return slices.DeleteFunc(argumentNames(r.Block.Body), func(name string) bool { return slices.Contains(metaArguments, name) })
}

var metaArguments = []string{"count", "for_each", "depends_on", "provider", "providers", "lifecycle", "provisioner", "connection"}

func blockType(b *hclsyntax.Block) string {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		return b.Labels[0]
	}
	return b.Type
}

func argumentNames(body *hclsyntax.Body) []string {
	var names []string
	for name := range body.Attributes {
		names = append(names, name)
	}
	for _, nested := range body.Blocks {
		names = append(names, blockType(nested))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *scope) argument(body *hclsyntax.Body, name string) *Value {
	if a := body.Attributes[name]; a != nil {
		return s.attribute(a)
	}
	if body.Attributes["dynamic"] != nil {
		return unknown() // The JSON syntax, whose dynamic blocks are not expanded.
	}
	var blocks, unseen []*Value
	for _, nested := range body.Blocks {
		if nested.Type == name {
			blocks = append(blocks, s.block(nested))
		} else if blockType(nested) == name {
			expanded, more := s.dynamic(nested)
			if blocks = append(blocks, expanded...); more != nil {
				unseen = append(unseen, more)
			}
		}
	}
	switch {
	case len(unseen) > 0:
		return list(blocks).opened(true).called(func() string { return spellAll(unseen) })
	case len(blocks) == 0:
		return null()
	default:
		return list(blocks)
	}
}

func (s *scope) block(b *hclsyntax.Block) *Value {
	fields := map[string]*Value{}
	if s.e.spend(1) {
		for _, name := range argumentNames(b.Body) {
			fields[name] = s.argument(b.Body, name)
		}
	}
	return object(fields).opened(!s.e.spend(0)).Via(source.At(b.TypeRange.Filename, b.TypeRange.Start.Line))
}

// dynamic expands a dynamic block. more, unless it is nil, stands for the blocks that are not known.
func (s *scope) dynamic(b *hclsyntax.Block) (blocks []*Value, more *Value) {
	each := s.attribute(b.Body.Attributes["for_each"])
	content := slices.IndexFunc(b.Body.Blocks, func(nested *hclsyntax.Block) bool { return nested.Type == "content" })
	if content < 0 {
		return nil, each
	}
	expand := func(key, value *Value) *Value {
		return s.bind(module.Iterator(b), object(map[string]*Value{"key": key, "value": value})).block(b.Body.Blocks[content])
	}
	more = unknown().called(func() string {
		return "[for k, v in " + each.spelled() + " : " + expand(named("k"), named("v")).spelled() + "]"
	})
	keys, values := each.elements()
	// A block is kept and compared, so it costs more than an expression does.
	const stepsPerBlock = 16
	if len(keys) > maxInstances || !s.e.spend(len(keys)*stepsPerBlock) {
		return nil, more
	}
	for i, key := range keys {
		blocks = append(blocks, expand(key, values[i]))
	}
	if !each.open && each.IsCollection() {
		return blocks, nil
	}
	return blocks, more
}
