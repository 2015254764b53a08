// Package eval evaluates Terraform source as far as the repository decides it.
//
// Evaluation is lazy, so only what a check asks for is computed, and it never fails: what is invalid, circular,
// too costly or decided elsewhere is unknown. Values remember the lines they came from, and whether they are secret.
package eval

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
)

const (
	// maxSteps bounds one evaluation. A step is one expression, one element or bytesPerStep of text.
	maxSteps     = 1_000_000
	bytesPerStep = 32
	// maxSize bounds one value, in the same unit.
	maxSize  = 100_000
	maxDepth = 1000
	// maxInstances bounds the instances of one block, and maxModules the module instances of one evaluation.
	maxInstances = 256
	maxModules   = 2000
)

// Inputs are the choices under which a root is evaluated.
type Inputs struct {
	// Values are .tfvars files, the last one winning.
	Values []*module.File
	// Given, unless it is nil, is the map of inputs that Terragrunt passes. Any file wins over it.
	Given *Value
	// Workspace is the key that terraform.workspace is taken to choose from a map, or "".
	Workspace string
	// Unknown names a variable whose value and default are ignored.
	Unknown string
}

// Evaluator is one evaluation of one module tree. It is not safe for concurrent use.
type Evaluator struct {
	ctx    context.Context
	env    format.Env
	inputs Inputs
	top    *Instance

	steps, depth, modules int
	// guesses counts the results that hold only if their expression does not fail, which try and can must not assume.
	guesses int
	// templates are the files being rendered, the outermost first.
	templates  []string
	workspaces []string
	files      map[string]bool
	gaps       []model.Gap
	moved      map[string]string
}

// New starts an evaluation.
func New(ctx context.Context, env format.Env, top *module.Node, inputs Inputs) *Evaluator {
	e := &Evaluator{ctx: ctx, env: env, inputs: inputs, files: map[string]bool{}}
	e.top = e.newInstance(top, "", nil)
	return e
}

// Files returns the files that the evaluation has asked for so far.
func (e *Evaluator) Files() []string { return slices.Sorted(maps.Keys(e.files)) }

// Gaps says what has been left unknown because of a limit or bad input.
func (e *Evaluator) Gaps() []model.Gap { return e.gaps }

// Effort returns the share of its budget that the evaluation has used.
func (e *Evaluator) Effort() float64 { return float64(e.steps) / maxSteps }

// Workspaces returns the keys of the first map that terraform.workspace was found to choose from.
func (e *Evaluator) Workspaces() []string { return e.workspaces }

func (e *Evaluator) skip(code model.GapCode, format string, args ...any) *Value {
	if reason := fmt.Sprintf(format, args...); !slices.ContainsFunc(e.gaps, func(g model.Gap) bool { return g.Reason == reason }) {
		e.gaps = append(e.gaps, model.Gap{Code: code, Reason: reason})
	}
	return unknown()
}

// spend reports whether there is budget left for some work.
func (e *Evaluator) spend(steps int) bool {
	const checkEvery = 1 << 14
	before := e.steps
	if e.steps += steps; e.steps/checkEvery != before/checkEvery && e.ctx.Err() != nil {
		e.steps = maxSteps + 1
	}
	if e.steps > maxSteps && before <= maxSteps {
		e.skip(model.Limit, "it takes too long to evaluate in full, so some of its values count as unknown")
	}
	return e.steps <= maxSteps
}

// Instance is one instance of a module.
type Instance struct {
	*module.Node
	e *Evaluator
	// Address is the prefix of its resources' addresses, with instance keys.
	Address string
	// caller is the scope of the module block, and is nil at the top.
	caller *scope

	values map[string]*Value
	// repeats holds the value of each count and for_each.
	repeats   map[*module.Block]*Value
	resources map[*module.Block][]*Resource
	children  map[*module.Block][]*Instance
}

func (e *Evaluator) newInstance(node *module.Node, address string, caller *scope) *Instance {
	e.modules++
	return &Instance{
		Node: node, e: e, Address: address, caller: caller,
		values: map[string]*Value{}, repeats: map[*module.Block]*Value{}, resources: map[*module.Block][]*Resource{}, children: map[*module.Block][]*Instance{},
	}
}

// Walk visits the top module's instance, and those below it that lead to a module that is wanted.
func (e *Evaluator) Walk(wanted func(*module.Node) bool, visit func(*Instance)) {
	var leads func(*module.Node) bool
	leads = func(n *module.Node) bool {
		return wanted(n) || slices.ContainsFunc(slices.Collect(maps.Values(n.Children)), leads)
	}
	for queue := []*Instance{e.top}; len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		visit(m)
		for _, call := range m.All(module.Call) {
			if child := m.Children[call.Name]; child != nil && leads(child) {
				m.value(call)
				queue = append(queue, m.children[call]...)
			}
		}
	}
}

// Evaluate evaluates an expression of the module. Names that only its surroundings define are unknown.
func (m *Instance) Evaluate(expr hclsyntax.Expression) *Value {
	return (&scope{Instance: m}).eval(expr)
}

// Resources returns the instances of a resource block, or of a call to a remote module. When their number is unknown, one stands for all.
func (m *Instance) Resources(b *module.Block) []*Resource {
	m.value(b)
	return m.resources[b]
}

// HasUnknownKeys reports whether it is unknown which instances a resource or module block has.
func (m *Instance) HasUnknownKeys(b *module.Block) bool { return m.value(b).open }

// once computes a named value on first use. One that needs itself is a cycle, which Terraform rejects.
func (m *Instance) once(values map[string]*Value, key, address string, compute func() *Value) *Value {
	v, started := values[key]
	if started && v == nil {
		return m.e.skip(model.Rejected, "`%s` depends on itself, so its value counts as unknown", m.Prefix+address)
	}
	if !started {
		values[key] = nil
		guesses := m.e.guesses
		v = compute()
		values[key], m.e.guesses = v, guesses
	}
	return v
}

func (m *Instance) value(b *module.Block) *Value {
	return m.once(m.values, b.Address, b.Address, func() *Value {
		switch b.Kind {
		case module.Variable:
			return m.variable(b)
		case module.Local:
			return m.e.named(m.attribute(b, "value"), b.Name, b.Address, b.Header)
		case module.Output:
			return m.attribute(b, "value")
		case module.Call:
			return m.repeat(b, func(key string, s *scope) *Value { return m.call(b, key, s) })
		default:
			return m.repeat(b, func(key string, s *scope) *Value { return m.resource(b, key, s) })
		}
	})
}

func (m *Instance) attribute(b *module.Block, name string) *Value {
	return (&scope{Instance: m}).attribute(b.Body.Attributes[name])
}

func (m *Instance) variable(b *module.Block) *Value {
	var v *Value
	if m.caller != nil {
		if a := m.Call.Body.Attributes[b.Name]; a != nil {
			v = m.caller.attribute(a)
		}
	}
	if m.caller == nil && m.e.inputs.Given != nil {
		v = m.input(b.Name, func() *Value { return m.attribute(b, "default") })
	}
	for _, file := range m.e.inputs.Values {
		if a := file.Body.Attributes[b.Name]; a != nil && m.caller == nil {
			v = (&scope{Instance: m, closed: true}).attribute(a)
		}
	}
	if !b.Required() && (v == nil || v.IsNull() && !b.Nullable()) {
		v = m.attribute(b, "default")
	}
	if v == nil || m.caller == nil && b.Name == m.e.inputs.Unknown {
		v = named(m.Prefix + b.Address).Via(b.Header)
	}
	constraint, defaults := b.Constraint()
	if m.e.spend(v.size) {
		v = conform(v, constraint, defaults)
	}
	if b.True("sensitive") || b.True("ephemeral") {
		if m.caller != nil && v.kind == scalarKind && v.Text() == "" {
			return v
		}
		return m.e.conceal(v, b.Name, &Secret{Source: b.Address, At: b.Header, throughout: constraint.Equals(cty.Map(cty.String))})
	}
	return m.e.named(v, b.Name, b.Address, b.Header)
}

func (m *Instance) call(b *module.Block, key string, s *scope) *Value {
	node := m.Children[b.Name]
	if node == nil {
		m.resource(b, key, s) // Only its arguments can be read.
	}
	if node == nil || !node.Complete() && len(node.Blocks) == 0 {
		return unknown().Via(b.Header).called(func() string { return m.e.spellAddress(m.Address + b.Address + key) })
	}
	if m.e.modules > maxModules {
		return m.e.skip(model.Limit, "it has more than %d module instances, and the rest count as unknown", maxModules)
	}
	child := m.e.newInstance(node, m.Address+b.Address+key+".", s)
	m.children[b] = append(m.children[b], child)
	outputs := func() string {
		fields := map[string]*Value{}
		for _, output := range node.All(module.Output) {
			fields[output.Name] = child.value(output)
		}
		return object(fields).spelled()
	}
	return &Value{kind: lazyKind, symbol: &symbol{write: outputs}, lookup: func(name string) *Value {
		if output := node.Find("output." + name); output != nil {
			return child.value(output)
		}
		return named(child.Address + name)
	}}
}

// Repetition returns the value of a block's count or for_each, or nil.
func (m *Instance) Repetition(b *module.Block) *Value {
	m.value(b)
	return m.repeats[b]
}

// Output returns the value of an output or local.
func (m *Instance) Output(b *module.Block) *Value { return m.value(b) }

// Block returns the content of a block that nothing can refer to, such as a provider's.
func (m *Instance) Block(b *hclsyntax.Block) *Value { return (&scope{Instance: m}).block(b) }

// Top returns the instance of the top module.
func (e *Evaluator) Top() *Instance { return e.top }

// Renew gives the evaluation a fresh budget, for another task.
func (e *Evaluator) Renew() { e.steps = 0 }

// Caller returns the instance that calls this one, or nil at the top.
func (m *Instance) Caller() *Instance {
	if m.caller == nil {
		return nil
	}
	return m.caller.Instance
}
