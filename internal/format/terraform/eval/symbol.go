package eval

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/source"
)

// symbol says how an unknown value is computed. It is an expression in which all that the repository decides has been
// filled in, so two unknown values are the same when their symbols are, however the source spells them.
// Few are ever read, so each is written on first use.
type symbol struct {
	text  string
	write func() string
}

// maxSymbol keeps symbols that are made of others from growing without bound.
const maxSymbol = 600

// digests stand for what is cut from a long symbol. Their key is secret, since the text may hold a credential.
var (
	digester = secret.NewMasker()
	cutMark  = regexp.MustCompile(`…«secret:[0-9a-f]*»`)
	callHead = regexp.MustCompile(`^[\w.:-]{0,80}\(?`)
)

// WithoutDigests takes out of a shown value what only serves to compare it.
func WithoutDigests(text string) string {
	if !secret.HasMarker(text) {
		return text
	}
	return cutMark.ReplaceAllLiteralString(text, "…")
}

func (s *symbol) String() string {
	if s == nil {
		return "?"
	}
	if write := s.write; write != nil {
		s.write, s.text = nil, "?" // A cycle ends here.
		if s.text = write(); len(s.text) > maxSymbol {
			head := callHead.FindString(s.text)
			s.text = head + "…" + digester.Marker(s.text) + strings.Repeat(")", strings.Count(head, "("))
		}
	}
	return s.text
}

// called gives an unknown value, or what an open collection lacks, its symbol.
func (v *Value) called(write func() string) *Value {
	return v.with(func(v *Value) { v.symbol = &symbol{write: write} })
}

func (v *Value) isVague() bool { return v.kind == unknownKind || v.open }

// inert keeps a symbol from breaking the JSON or YAML text that it stands in.
var inert = strings.NewReplacer(`"`, "'", "\n", "⏎", `\`, "⧵", "\t", " ")

// spelled writes a value as part of a symbol.
func (v *Value) spelled() string {
	var parts []string
	switch {
	case v.encoded != nil && v.kind == unknownKind:
		return "encode(" + v.encoded.spelled() + ")"
	case v.wrapped != nil && !v.Known():
		return "encode(" + v.wrapped.spelled() + ")"
	case v.open && len(v.fields) > 0 && v.symbol != nil:
		return "merge(" + v.symbol.String() + ", " + object(v.fields).spelled() + ")"
	case v.isVague() && (v.symbol != nil || !v.open), v.kind == lazyKind:
		return v.symbol.String()
	case v.kind == nullKind:
		return "null"
	case v.isString():
		return "'" + inert.Replace(v.shownText()) + "'"
	case v.kind == scalarKind:
		return v.Text()
	case v.kind == mapKind:
		for _, key := range v.keys() {
			parts = append(parts, inert.Replace(key)+" = "+v.fields[key].spelled())
		}
		return (&symbol{write: func() string { return "{" + strings.Join(parts, ", ") + "}" }}).String()
	default:
		return (&symbol{write: func() string { return "[" + spellAll(v.items) + "]" }}).String()
	}
}

func spellAll(values []*Value) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.spelled()
	}
	return strings.Join(parts, ", ")
}

var wholeMarker = regexp.MustCompile(`^«secret:[0-9a-f]*»$`)

func (v *Value) shownText() string {
	switch {
	case v.kind == scalarKind:
		return v.Text()
	case v.kind == partialKind && v.symbol != nil:
		return "${" + v.symbol.String() + "}"
	case v.encoded != nil:
		return diff.Encode(v.encoded.Shown())
	case v.wrapped != nil:
		return v.wrapped.shownText()
	case v.kind == partialKind:
		var b strings.Builder
		for _, p := range v.pieces {
			b.WriteString(p.shownText())
		}
		return b.String()
	case wholeMarker.MatchString(v.spelled()):
		return v.spelled()
	default:
		return "${" + v.spelled() + "}"
	}
}

// Pieces yields each piece of a string: its text when that is known, and otherwise its symbol.
func (v *Value) Pieces() iter.Seq2[string, bool] {
	return func(yield func(text string, known bool) bool) {
		pieces := v.pieces
		if len(pieces) == 0 {
			pieces = []piece{{Value: v}}
		}
		for _, p := range pieces {
			if !yield(WithoutDigests(p.shownText()), p.Known()) {
				return
			}
		}
	}
}

// Start returns the line on which a string's text starts.
func (v *Value) Start() source.Range {
	if len(v.pieces) > 0 && v.pieces[0].at.File != "" {
		return v.pieces[0].at
	}
	return append(v.Origins(), source.Range{})[0]
}

// Shown is Plain with ${symbol} for each unknown part, and a marker for each secret that the repository holds.
func (v *Value) Shown() any {
	switch {
	case v.kind == mapKind:
		fields := make(map[string]any, len(v.fields))
		for key, field := range v.fields {
			if !field.IsNull() {
				fields[key] = field.Shown()
			}
		}
		if v.open {
			fields[model.OtherKeys] = "${" + v.symbol.String() + "}"
		}
		return fields
	case v.isSequence():
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.Shown()
		}
		if v.open && !v.uniform {
			items = append(items, "${"+v.symbol.String()+"}")
		}
		return items
	case v.kind == scalarKind, v.kind == nullKind:
		return v.Plain()
	default:
		return v.shownText()
	}
}

var plainReference = regexp.MustCompile(`^[\w.\[\]*-]+$`)

// hidden returns the symbol of a value that must not be shown. A mere reference gives nothing away.
func (e *Evaluator) hidden(v *Value) *symbol {
	return &symbol{write: func() string {
		if v.kind == unknownKind && (plainReference.MatchString(v.spelled()) || v.of != nil) {
			return v.spelled()
		}
		return e.env.Secrets.Marker(v.shownText())
	}}
}

// selectors return one of their arguments, or a part of one, whose own symbol says more than the call does.
var selectors = []string{"merge", "lookup", "element", "one", "tostring", "tonumber", "tobool", "tolist", "toset", "tomap", "sensitive", "nonsensitive", "sops_decrypt_file"}

// explained gives a vague result the symbol of its expression, unless that only hands on another value.
func (s *scope) explained(v *Value, expr hclsyntax.Expression) *Value {
	handsOn := true
	switch x := expr.(type) {
	case *hclsyntax.FunctionCallExpr:
		handsOn = slices.Contains(selectors, x.Name)
	case *hclsyntax.ForExpr, *hclsyntax.SplatExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.ObjectConsExpr:
		handsOn = false
	}
	if handsOn && v.symbol != nil {
		return v
	}
	return v.called(func() string { return s.structure(expr) })
}

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!", hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=",
	hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=", hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%", hclsyntax.OpNegate: "-",
}

func named(name string) *Value { return &Value{symbol: &symbol{text: name}} }

// structure writes an expression with its operands evaluated.
func (s *scope) structure(expr hclsyntax.Expression) string {
	part := func(x hclsyntax.Expression) string { return s.eval(x).spelled() }
	var parts []string
	switch x := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		if root := x.Traversal.RootName(); root == "var" || root == "local" {
			return s.e.spellAddress(s.Address) + root + spellSteps(x.Traversal[1:]) // Each module instance has its own.
		}
		return x.Traversal.RootName() + spellSteps(x.Traversal[1:])
	case *hclsyntax.RelativeTraversalExpr:
		return part(x.Source) + spellSteps(x.Traversal)
	case *hclsyntax.IndexExpr:
		return part(x.Collection) + "[" + part(x.Key) + "]"
	case *hclsyntax.SplatExpr:
		inner := *s
		inner.splat = named("")
		return part(x.Source) + "[*]" + inner.eval(x.Each).spelled()
	case *hclsyntax.ConditionalExpr:
		return "(" + part(x.Condition) + " ? " + part(x.TrueResult) + " : " + part(x.FalseResult) + ")"
	case *hclsyntax.UnaryOpExpr:
		return operators[x.Op] + part(x.Val)
	case *hclsyntax.BinaryOpExpr:
		return "(" + part(x.LHS) + " " + operators[x.Op] + " " + part(x.RHS) + ")"
	case *hclsyntax.ForExpr:
		return s.spellLoop(x)
	case *hclsyntax.ObjectConsExpr:
		for _, item := range x.Items {
			parts = append(parts, part(item.KeyExpr)+" = "+part(item.ValueExpr))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	case *hclsyntax.FunctionCallExpr:
		for _, arg := range x.Args {
			parts = append(parts, part(arg))
		}
		if x.ExpandFinal {
			parts[len(parts)-1] += "..."
		}
		return x.Name + "(" + strings.Join(parts, ", ") + ")"
	default:
		return "?"
	}
}

// spellLoop names a loop's variables by their depth, so that renaming them changes nothing.
func (s *scope) spellLoop(x *hclsyntax.ForExpr) string {
	primes := ""
	for b := s.bound; b != nil; b = b.outer {
		if b.looped && b.value.symbol != nil && b.value.symbol.text == "v"+primes {
			primes += "_"
		}
	}
	inner := s.iteration(x, named("k"+primes), named("v"+primes))
	text := "[for k" + primes + ", v" + primes + " in " + s.eval(x.CollExpr).spelled() + " : "
	if x.KeyExpr != nil {
		text += inner.eval(x.KeyExpr).spelled() + " => "
	}
	if text += inner.eval(x.ValExpr).spelled(); x.Group {
		text += "..."
	}
	if x.CondExpr != nil {
		text += " if " + inner.eval(x.CondExpr).spelled()
	}
	return text + "]"
}

func spellSteps(steps hcl.Traversal) string {
	var b strings.Builder
	for _, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok {
			b.WriteString(spellKey(FromCty(index.Key).Text()))
		} else {
			b.WriteString("." + strings.Join(module.Names(hcl.Traversal{step}), ""))
		}
	}
	return b.String()
}

func spellKey(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return "." + name
	} else if _, err := cty.ParseNumberVal(name); err == nil {
		return "[" + name + "]"
	}
	return "['" + inert.Replace(name) + "']"
}

// Rename makes symbols call some instances by the addresses that they are moved to. It must come before any is read.
func (e *Evaluator) Rename(moved map[string]string) { e.moved = moved }

func (e *Evaluator) spellAddress(address string) string {
	if to, ok := e.moved[address]; ok {
		address = to
	}
	return inert.Replace(address)
}

// spelled names a resource by its address. What a data source finds depends on its arguments too.
func (r *Resource) spelled() string {
	address := r.Module.e.spellAddress(r.Address())
	if r.Block.Kind != module.Data && r.Block.Kind != module.Ephemeral {
		return address
	}
	if arguments := r.Arguments(); len(arguments.fields) > 0 {
		return (&symbol{write: func() string { return "data." + r.Block.Type + "(" + arguments.spelled() + ")" }}).String()
	}
	return "data." + r.Block.Type
}
