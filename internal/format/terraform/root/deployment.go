package root

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// maxResources bounds the instances of one deployment that are compared.
const maxResources = 10_000

// deploy records an evaluation as a deployment. Its values are worked out only if the change may reach it.
func (e *evaluation) deploy(name string, env environment) {
	if e.Role != model.RootModule {
		return
	}
	d := model.Deployment{Name: name, Defaulted: len(env.files) == 0 && e.Unit == nil, Evaluate: e.configuration}
	for _, file := range env.files {
		d.Values = append(d.Values, file.Name)
	}
	e.facts.Deployments = append(e.facts.Deployments, d)
}

func (e *evaluation) configuration() *model.Configuration {
	e.Renew()
	c := &model.Configuration{Repetitions: map[string]model.Repetition{}, Rename: e.Rename, Basis: e.basis}
	seen, beyond := map[string]bool{}, 0
	e.Walk(func(*module.Node) bool { return true }, func(m *eval.Instance) {
		for _, b := range m.Blocks {
			if b.Kind != module.Resource && b.Kind != module.Call {
				continue
			}
			if repeats := m.Repetition(b); repeats != nil {
				c.Repetitions[m.Address+b.Address] = e.repetition(m, b, repeats)
			}
			for _, r := range m.Resources(b) {
				address := r.Address()
				for n := 2; seen[address]; n++ { // Several unknown keys.
					address = strings.TrimSuffix(r.Address(), "]") + strconv.Itoa(n) + "]"
				}
				if seen[address] = true; len(c.Instances) < maxResources {
					c.Instances = append(c.Instances, e.instance(address, r))
				} else {
					beyond++
				}
			}
		}
		e.readOthers(m, c)
	})
	for _, b := range e.top.All(module.Output) {
		c.Outputs = append(c.Outputs, e.output(b))
	}
	if e.Unit != nil && e.Unit.Source.Dir == "" {
		c.Instances = append(c.Instances, e.remoteUnit())
	}
	c.Finish = func() ([]string, []model.Gap) {
		gaps := slices.Clone(e.Gaps())
		if beyond > 0 {
			reason := "it has more than " + strconv.Itoa(maxResources) + " instances, and the other " + strconv.Itoa(beyond) + " are not compared"
			gaps = append(gaps, model.Gap{Code: model.Limit, Hides: model.AnyObject, Reason: reason})
		}
		return e.Files(), gaps
	}
	return c
}

// shown returns an object whose body is a value as it is compared.
func shown(id, authored string, body *eval.Value) *model.Object {
	o := &model.Object{ID: id, Platform: model.Terraform, Authored: authored, Origins: origins{body}}
	o.Body, _ = body.Shown().(map[string]any)
	return o
}

func (e *evaluation) repetition(m *eval.Instance, b *module.Block, value *eval.Value) model.Repetition {
	r := model.Repetition{Argument: "for_each", Unknown: m.HasUnknownKeys(b)}
	if b.Expr("count") != nil {
		r.Argument = "count"
	}
	r.Value = sync.OnceValue(func() *model.Object {
		return shown(m.Address+b.Address, m.Prefix+b.Address, eval.Object(map[string]*eval.Value{r.Argument: value}))
	})
	return r
}

func (e *evaluation) instance(address string, r *eval.Resource) *model.ResourceInstance {
	b := r.Block
	i := &model.ResourceInstance{Address: address, Block: r.Module.Prefix + b.Address, Type: b.Type}
	i.Element = func() model.Site { return model.Anchor(i.Block, r.Element()...) }
	i.Provider = func() string { return providerAddress(r) }
	i.Value = sync.OnceValue(func() *model.Object {
		o, t := shown(address, e.firstAddress(i.Block), r.Arguments()), provider.Of(b.Type)
		for _, name := range slices.Concat(t.Masked, t.Secrets) {
			if value, set := o.Body[name]; set {
				o.Body[name] = e.masked(value)
			}
		}
		e.maskSensitive(o.Body, e.Schemas().Of(string(b.Kind), b.Type))
		if written, set := o.Body["source"].(string); set && b.Kind == module.Call {
			o.Body["source"] = sourceLogin.ReplaceAllString(written, "//")
		}
		if name, alias, ok := providerAlias(b.Expr("provider")); ok {
			o.Body["provider"] = name + "." + alias
		}
		return o
	})
	for _, lifecycle := range nestedBlocks(b.Body, "lifecycle") {
		if a := lifecycle.Body.Attributes["prevent_destroy"]; a != nil && r.Module.Evaluate(a.Expr).Text() != "false" {
			i.Guard = model.Anchor(i.Block, module.Lines(a.SrcRange))
		}
		if a := lifecycle.Body.Attributes["ignore_changes"]; a != nil {
			i.Ignored = ignoredPaths(a.Expr)
		}
	}
	return i
}

// masked puts a marker in place of each text of a value that its provider keeps secret, unless that only refers to something.
func (l *loader) masked(value any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := maps.Clone(v)
		for key, field := range v {
			fields[key] = l.masked(field)
		}
		return fields
	case []any:
		items := slices.Clone(v)
		for i, item := range v {
			items[i] = l.masked(item)
		}
		return items
	}
	text := model.Node{Value: value}.Text()
	if strings.HasPrefix(text, "${") && strings.Index(text, "}") == len(text)-1 && !strings.ContainsAny(text, "(") {
		return text
	}
	return l.env.Secrets.Marker(text)
}

func nestedBlocks(body *hclsyntax.Body, types ...string) []*hclsyntax.Block {
	return slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return !slices.Contains(types, b.Type) })
}

func ignoredPaths(expr hclsyntax.Expression) []model.Path {
	if hcl.ExprAsKeyword(expr) == "all" {
		return []model.Path{{}}
	}
	var paths []model.Path
	for _, item := range itemsOf(expr) {
		traversal, _ := hcl.RelTraversalForExpr(item) // What is no traversal may be a quoted one.
		var path model.Path
		for _, step := range traversal {
			if index, ok := step.(hcl.TraverseIndex); ok {
				path = append(path, eval.FromCty(index.Key).Text())
			} else {
				path = append(path, module.Names(hcl.Traversal{step})...)
			}
		}
		if text := module.Text(item); len(path) == 0 && text != "" {
			path = strings.Split(text, ".")
		}
		if len(path) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

func (e *evaluation) output(b *module.Block) *model.ResourceInstance {
	return &model.ResourceInstance{Address: b.Address, Value: func() *model.Object {
		o := shown(b.Address, "", eval.Object(map[string]*eval.Value{b.Name: e.Top().Output(b)}))
		if b.True("sensitive") && o.Body[b.Name] != nil {
			o.Body[b.Name] = e.masked(o.Body[b.Name])
		}
		return o
	}}
}

// readOthers takes the providers of a module, and the blocks that move things within the state.
func (e *evaluation) readOthers(m *eval.Instance, c *model.Configuration) {
	for _, other := range m.Others {
		from, to := keyedAddress(m, other.Body.Attributes["from"]), keyedAddress(m, other.Body.Attributes["to"])
		switch other.Type {
		case "moved", "import":
			if to != "" && (from != "") == (other.Type == "moved") {
				c.Moves = append(c.Moves, model.Move{From: from, To: to})
			}
		case "removed":
			// Without a lifecycle OpenTofu forgets, and Terraform refuses.
			if !slices.ContainsFunc(nestedBlocks(other.Body, "lifecycle"), func(b *hclsyntax.Block) bool { return (&module.Block{Body: b.Body}).True("destroy") }) {
				c.Moves = append(c.Moves, model.Move{From: from})
			}
		case "provider":
			address := strings.TrimSuffix(m.Address+"provider."+strings.Join(other.Labels, ".")+"."+(&module.Block{Body: other.Body}).Text("alias"), ".")
			c.Providers = append(c.Providers, &model.ResourceInstance{
				Address: address, Block: address, Value: func() *model.Object { return shown(address, "", m.Block(other)) },
			})
		}
	}
}

// keyedAddress returns an address as the state has it. A key that is computed is left out.
func keyedAddress(m *eval.Instance, a *hclsyntax.Attribute) string {
	if a == nil {
		return ""
	}
	traversals := hclsyntax.Variables(a.Expr)
	if len(traversals) == 0 {
		return ""
	}
	address := strings.TrimSuffix(m.Address, ".")
	for _, step := range traversals[0] {
		if index, ok := step.(hcl.TraverseIndex); ok {
			address += instanceKey(index)
		} else {
			address += "." + strings.Join(module.Names(hcl.Traversal{step}), "")
		}
	}
	return strings.TrimPrefix(address, ".")
}

// describeConduct records what steers Terraform and is no value, so that an edit to it cannot pass for none.
func (l *loader) describeConduct() {
	for _, node := range l.tree.Nodes {
		for _, b := range node.Blocks {
			if b.Kind != module.Resource && b.Kind != module.Call {
				continue
			}
			sum, at := digest(b, b.Expr("providers")), source.Range{}
			for _, nested := range nestedBlocks(b.Body, "lifecycle", "provisioner", "connection") {
				at = cmp.Or(at, module.Lines(nested.Range()))
				if nested.Type != "lifecycle" {
					sum += digest(b, nested)
					continue
				}
				for name, a := range nested.Body.Attributes {
					if name != "prevent_destroy" {
						sum += digest(b, a)
					}
				}
			}
			if sum != 0 {
				l.facts.Conduct[node.Prefix+b.Address] = model.Node{At: model.Anchor(b.Address, cmp.Or(at, b.Header)), Value: sum}
			}
		}
	}
}
