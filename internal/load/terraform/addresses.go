package terraform

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/load/terraform/eval"
	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/model"
)

var digestSeed = maphash.MakeSeed()

// digest stands for the source of an expression or nested block, whatever its layout, within one run.
func digest(b *module.Block, node hclsyntax.Node) uint64 {
	if node == nil || node.Range().Filename != b.File.Name {
		return 0
	}
	return maphash.Bytes(digestSeed, bytes.Join(bytes.Fields(node.Range().SliceBytes(b.File.Text)), nil))
}

// describeAddresses lists the blocks that Terraform tracks by address, and the statements that move them.
func (l *loader) describeAddresses(ctx context.Context) {
	names := sync.OnceValue(func() map[string]func() string { return l.cloudNames(ctx) })
	for _, node := range l.tree.Nodes {
		for _, b := range node.Blocks {
			if b.Kind == module.Resource || b.Kind == module.Call {
				s := stateBlock(node, b)
				s.Name = sync.OnceValue(func() string {
					if name := names()[s.Address]; name != nil {
						return name()
					}
					return ""
				})
				l.facts.Blocks = append(l.facts.Blocks, s)
			}
		}
		for _, other := range node.Others {
			if other.Type == "moved" || other.Type == "removed" || other.Type == "import" {
				l.facts.Moves = append(l.facts.Moves, model.Move{From: addressIn(node, other, "from"), To: addressIn(node, other, "to")})
			}
		}
	}
}

// namingArguments give a resource its identity in the cloud.
var namingArguments = []string{"name", "name_prefix", "bucket", "identifier", "cluster_identifier", "family", "secret_id", "function_name", "alarm_name"}

// cloudNames maps each resource's address to a function that evaluates the name of its first instance.
func (l *loader) cloudNames(ctx context.Context) map[string]func() string {
	names := map[string]func() string{}
	e := eval.New(ctx, l.env, l.top, eval.Inputs{Values: l.environments()[0].files})
	e.Walk(func(*module.Node) bool { return true }, func(m *eval.Instance) {
		for _, b := range m.All(module.Resource) {
			if i := slices.IndexFunc(namingArguments, func(name string) bool { return b.Expr(name) != nil }); i >= 0 && names[m.Prefix+b.Address] == nil {
				names[m.Prefix+b.Address] = func() string {
					if instances := m.Resources(b); len(instances) > 0 {
						return instances[0].Get(namingArguments[i]).Text()
					}
					return ""
				}
			}
		}
	})
	return names
}

func stateBlock(node *module.Node, b *module.Block) model.StateBlock {
	s := model.StateBlock{At: declarationSite(node, b), Address: node.Prefix + b.Address, Type: b.Type}
	if child := node.Children[b.Name]; b.Kind == module.Call && child != nil {
		s.Type = child.Dir
	} else if b.Kind == module.Call {
		s.Type, _, _ = strings.Cut(b.Text("source"), "?")
		s.Remote = !module.IsLocalSource(s.Type)
	}
	for _, name := range []string{"count", "for_each"} {
		if b.Expr(name) != nil {
			s.Repeat, s.RepeatAt = name, declarationSite(node, b, name)
		}
	}
	s.Arguments = sync.OnceValue(func() map[string]uint64 {
		digests := map[string]uint64{}
		for name, a := range b.Body.Attributes {
			digests[name] = digest(b, a.Expr)
		}
		for _, nested := range b.Body.Blocks {
			digests[nested.Type] += digest(b, nested)
		}
		return digests
	})
	return s
}

// addressIn returns the full address that an attribute names, without instance keys, or "".
func addressIn(node *module.Node, block *hclsyntax.Block, name string) string {
	a := block.Body.Attributes[name]
	if a == nil {
		return ""
	}
	expr := a.Expr
	if indexed, ok := expr.(*hclsyntax.IndexExpr); ok {
		expr = indexed.Collection
	}
	traversal, diagnostics := hcl.AbsTraversalForExpr(expr)
	if diagnostics.HasErrors() {
		return ""
	}
	return node.Prefix + strings.Join(module.Names(traversal), ".")
}

// firstAddress follows moved blocks backwards, so that a finding on a resource outlasts its renaming.
func (l *loader) firstAddress(address string) string {
	for _, m := range slices.Backward(l.facts.Moves) {
		if rest, ok := strings.CutPrefix(address, m.To); ok && m.From != "" && m.To != "" && (rest == "" || rest[0] == '.') {
			address = m.From + rest
		}
	}
	return address
}
