package module

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/source"
)

// Reference is a use of a declaration.
type Reference struct {
	// Address has no dot for a name that stands alone.
	Address string
	// Attribute is the name that follows the address and any index, or "".
	Attribute string
	Access    Access
	// Attempted is set inside try and can, which take a missing output in their stride. Only modules are checked for it.
	Attempted bool
	At        source.Range
	// Argument is the block's own attribute or nested block that holds the reference.
	Argument string
}

// Access is how a reference gets from a declaration to an attribute.
type Access uint8

// The ways to an attribute.
const (
	// Direct is module.a.b.
	Direct Access = iota
	// Element is module.a[key].b, or v.b in a loop over module.a.
	Element
	// Splat is module.a[*].b.
	Splat
)

// builtinRoots name values that no block declares.
var builtinRoots = []string{"self", "caller", "path", "terraform", "tofu", StandInRoot}

// StandInRoot starts the references that stand for what is not known of a generated file.
const StandInRoot = "terragrunt"

// keywords stand alone as the values of some arguments.
var keywords = []string{"create", "destroy", "continue", "fail", "all", "count", "each", "string", "number", "bool", "any"}

// notExpressions hold names of providers, attributes and types, which only look like references.
var notExpressions = []string{"provider", "providers", "ignore_changes"}

// References returns what a block refers to, in the order in which it is written.
func (b *Block) References() []Reference {
	var refs []Reference
	for _, a := range Attributes(b.Body) {
		if b.Kind == Local || !slices.Contains(notExpressions, a.Name) && (b.Kind != Variable || a.Name != "type") {
			refs = appendReferences(refs, a.Expr, a.Name, nil)
		}
	}
	for _, nested := range b.Body.Blocks {
		refs = appendNested(refs, nested, nested.Type, nil)
	}
	return refs
}

// Iterator returns the name under which a dynamic block's content sees each element.
func Iterator(dynamic *hclsyntax.Block) string {
	if a := dynamic.Body.Attributes["iterator"]; a != nil {
		return hcl.ExprAsKeyword(a.Expr)
	}
	return strings.Join(dynamic.Labels, "")
}

func appendNested(refs []Reference, block *hclsyntax.Block, argument string, iterators []string) []Reference {
	if block.Type == "dynamic" {
		iterators = append(slices.Clone(iterators), Iterator(block))
	}
	for _, a := range Attributes(block.Body) {
		if a.Name != "ignore_changes" {
			refs = appendReferences(refs, a.Expr, argument, iterators)
		}
	}
	for _, nested := range block.Body.Blocks {
		refs = appendNested(refs, nested, argument, iterators)
	}
	return refs
}

func appendReferences(refs []Reference, expr hclsyntax.Expression, argument string, iterators []string) []Reference {
	var calls *callReads
	for _, traversal := range hclsyntax.Variables(expr) {
		root := traversal.RootName()
		if slices.Contains(builtinRoots, root) || slices.Contains(iterators, root) {
			continue
		}
		if address, rest := SplitAddress(traversal); address != "" {
			ref := Reference{Address: address, At: Lines(traversal.SourceRange()), Argument: argument}
			if names := Names(rest); len(names) > 0 {
				ref.Attribute = names[0]
				if _, indexed := rest[0].(hcl.TraverseIndex); indexed {
					ref.Access = Element
				}
			}
			if root != "module" {
				refs = append(refs, ref)
				continue
			}
			if calls == nil {
				calls = findCallReads(expr)
			}
			refs = append(refs, calls.expand(ref, traversal.SourceRange())...)
		} else if !slices.Contains(keywords, root) {
			refs = append(refs, Reference{Address: root, At: Lines(traversal.SourceRange()), Argument: argument})
		}
	}
	return refs
}

// SplitAddress returns the declaration that a traversal starts with, and the steps after it. The address is "" when it is incomplete.
func SplitAddress(traversal hcl.Traversal) (string, hcl.Traversal) {
	address, length := traversal.RootName(), 2
	switch address {
	case "data", "ephemeral", "resource", "action":
		length = 3
	}
	if len(traversal) < length {
		return "", nil
	}
	for _, step := range traversal[1:length] {
		attribute, ok := step.(hcl.TraverseAttr)
		if !ok {
			return "", nil
		}
		address += "." + attribute.Name
	}
	return strings.TrimPrefix(address, "resource."), traversal[length:]
}

// Names returns the names in a traversal, without its indexes.
func Names(traversal hcl.Traversal) []string {
	var names []string
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		}
	}
	return names
}

// Visit calls visit for every expression of one type below a node.
func Visit[T hclsyntax.Expression](node hclsyntax.Node, visit func(T)) {
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics { // The callback gives no diagnostics.
		if expr, ok := n.(T); ok {
			visit(expr)
		}
		return nil
	})
}

// HasLoop reports whether an expression holds a for, whose cost HCL's own evaluation does not bound.
func HasLoop(expr hclsyntax.Expression) bool {
	found := false
	Visit(expr, func(*hclsyntax.ForExpr) { found = true })
	return found
}
