package root

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
)

const maxUses = 30

// referrer is a block's use of an address.
type referrer struct {
	block string
	at    source.Range
}

// checkReferences finds uses of what a module does not declare, and of outputs that its modules do not have.
func (l *loader) checkReferences(node *module.Node) {
	var order []string
	uses, needs := map[string][]referrer{}, dependencies{}
	for _, b := range node.Blocks {
		for _, ref := range b.References() {
			if declared := node.Find(ref.Address); declared != nil {
				l.checkInstanceKey(node, b, declared, ref)
				l.checkOutput(node, declared, ref)
				needs.add(b, declared, ref)
			} else if root, _, whole := strings.Cut(ref.Address, "."); !whole {
				l.checkBareName(node, b, ref)
			} else if repeatArguments[root] != "" {
				l.checkRepetition(node, b, repeatArguments[root], ref)
			} else if !b.File.IsJSON() || strings.HasPrefix(ref.Address, "var.") {
				// In JSON, the iterator of a dynamic block cannot be told from a resource.
				if uses[ref.Address] == nil {
					order = append(order, ref.Address)
				}
				uses[ref.Address] = append(uses[ref.Address], referrer{b.Address, ref.At})
			}
		}
	}
	l.checkCycles(node, needs)
	if len(order) > 0 && l.isCompletedElsewhere(node) {
		return
	}
	for _, address := range order {
		l.undeclared(node, address, uses[address])
	}
}

var (
	templatedSource = regexp.MustCompile(`\.tf\.(jinja2?|j2|tpl|tmpl|erb|in|template)$`)
	fragmentFolder  = regexp.MustCompile(`(^|/)(mixins|snippets|partials)(/|$)`)
	writesSource    = regexp.MustCompile(`(?s)\b(locals \{|variable \\?").*> *"?[\w-]+\.tf\b`)
)

// isCompletedElsewhere reports whether a template, a script, or Terragrunt in a way that is not known, may add files to a module, or its files are copied into others.
func (l *loader) isCompletedElsewhere(node *module.Node) bool {
	if _, known := l.getsSource[node.Dir]; !known {
		l.getsSource[node.Dir] = slices.ContainsFunc(l.env.Tree.List(node.Dir), l.givesSource)
	}
	return l.getsSource[node.Dir] ||
		node == l.top && (fragmentFolder.MatchString(node.Dir) || layout.IsScaffold(node.Dir) || l.isSnippet() || l.Unit != nil && l.Unit.Partial)
}

// givesSource reports whether a file is the template of a .tf file, or a script that writes declarations into one.
func (l *loader) givesSource(file string) bool {
	if !slices.Contains([]string{"", ".mk", ".sh"}, path.Ext(file)) {
		return templatedSource.MatchString(file)
	}
	text, _ := l.env.Tree.Text(file)
	return writesSource.Match(text)
}

// isSnippet reports whether an example is there to be pasted: it has nothing to run with, and calls modules only by address.
func (l *loader) isSnippet() bool {
	calls := l.top.All(module.Call)
	return l.Role == model.ExampleModule && len(l.top.Others) == 0 && len(calls) > 0 &&
		!slices.ContainsFunc(calls, func(call *module.Block) bool { return module.IsLocalSource(call.Text("source")) })
}

func (l *loader) undeclared(node *module.Node, address string, uses []referrer) {
	dot := strings.LastIndex(address, ".") + 1
	var names []string
	for _, b := range node.Blocks {
		if b.Address == address[:dot]+b.Name {
			names = append(names, b.Name)
		}
	}
	p := module.Problem{
		Fix:   "Declare it, or remove its uses.",
		Cause: fmt.Sprintf("`%s` is used, but `%s` does not declare it.", address, node.Dir),
	}
	if twin := suggest.NearTwin(address[dot:], names); twin != "" {
		p.Fix = fmt.Sprintf("Did you mean `%s`?", address[:dot]+twin)
	}
	uses = uses[:min(len(uses), maxUses)]
	var lines []source.Range
	var others []model.Site
	for _, use := range uses {
		lines, others = append(lines, use.at), append(others, model.Anchor(node.Prefix+address, use.at))
	}
	// Each block is a fault of its own, so that a further use is new. They share their lines, and so are one finding.
	for _, use := range uses {
		l.addFault(p, model.Fault{
			At: model.Anchor(node.Prefix+"undeclared/"+address+"/"+use.block, lines...), Related: others[:min(len(others), 4)], Lacks: node.Prefix + address,
		})
	}
}

// checkBareName finds a variable or local that is used without its prefix.
func (l *loader) checkBareName(node *module.Node, b *module.Block, ref module.Reference) {
	if meant := cmp.Or(node.Find("local."+ref.Address), node.Find("var."+ref.Address)); meant != nil && !b.File.IsJSON() {
		l.fault(node.Prefix, module.Problem{
			ID: "bare/" + b.Address + "/" + ref.Address, At: ref.At,
			Cause: fmt.Sprintf("`%s` alone refers to nothing.", ref.Address), Fix: fmt.Sprintf("Write `%s`.", meant.Address),
		})
	}
}

// repeatArguments maps the names that repetition defines to the argument that brings each.
var repeatArguments = map[string]string{"count": "count", "each": "for_each"}

func (l *loader) checkRepetition(node *module.Node, b *module.Block, argument string, ref module.Reference) {
	if b.Expr(argument) == nil && !b.File.IsJSON() {
		root, _, _ := strings.Cut(ref.Address, ".")
		l.fault(node.Prefix, module.Problem{
			ID: "unrepeated/" + b.Address + "/" + root, At: ref.At, Fix: fmt.Sprintf("Set `%s`, or use another value.", argument),
			Cause: fmt.Sprintf("`%s` uses `%s`, but has no `%s`.", b.Address, ref.Address, argument),
		})
	}
}

// isEvaluated is false where a wrong attribute does no harm: in try and can, and where a reference only orders blocks.
func isEvaluated(ref module.Reference) bool {
	return !ref.Attempted && ref.Argument != "depends_on"
}

// checkInstanceKey finds an attribute that is read from a repeated block, as if that had a single instance.
func (l *loader) checkInstanceKey(node *module.Node, user, declared *module.Block, ref module.Reference) {
	// Only a module's instance can be named with a dot.
	keyed := declared.Expr("for_each") != nil && declared.Kind != module.Call
	if declared.Expr("count") == nil && !keyed || ref.Attribute == "" || ref.Access != module.Direct || !isEvaluated(ref) || ref.Argument == "lifecycle" {
		return
	}
	p := module.Problem{
		Cause: fmt.Sprintf("`%s` has `count`, so it is a list, but `%s` is read from it without an index.", ref.Address, ref.Attribute),
		Fix:   fmt.Sprintf("Write `%s[0].%s`, or `one(%[1]s[*].%[2]s)` if it may have no instance.", ref.Address, ref.Attribute),
	}
	if keyed {
		p.Cause = fmt.Sprintf("`%s` has `for_each`, so it is a map, but `%s` is read from it without a key.", ref.Address, ref.Attribute)
		p.Fix = fmt.Sprintf("Write `%s[KEY].%s`.", ref.Address, ref.Attribute)
	}
	l.addFault(p, model.Fault{
		At: model.Anchor(node.Prefix+"unindexed/"+ref.Address+"/"+user.Address, ref.At), Causes: []model.Site{declarationSite(node, declared, "count", "for_each")},
	})
}

// readsOutput reports whether a reference's attribute names an output, and not an instance's key or a part of an output.
func readsOutput(call *module.Block, ref module.Reference) bool {
	switch {
	case call.Expr("count") != nil:
		return ref.Access != module.Direct
	case call.Expr("for_each") != nil:
		return ref.Access == module.Element
	default:
		return ref.Access != module.Element
	}
}

func (l *loader) checkOutput(node *module.Node, call *module.Block, ref module.Reference) {
	callee := node.Children[call.Name]
	if call.Kind != module.Call || callee == nil || !callee.Complete() || ref.Attribute == "" || callee.Find("output."+ref.Attribute) != nil {
		return
	}
	id := callee.Prefix + "output." + ref.Attribute
	if !isEvaluated(ref) || !readsOutput(call, ref) || slices.ContainsFunc(l.facts.BrokenCalls, func(c model.BrokenCall) bool { return c.At.Object.ID == id }) {
		return
	}
	c := model.BrokenCall{
		At: model.Anchor(id, ref.At), Problem: model.MissingOutput, Name: ref.Attribute, Caller: call.Address, Module: callee.Dir, Lacks: id,
		Nearest: suggest.NearTwin(ref.Attribute, callee.Names(module.Output)),
	}
	if c.Nearest != "" {
		c.Declared = declarationSite(callee, callee.Find("output."+c.Nearest))
	}
	l.facts.BrokenCalls = append(l.facts.BrokenCalls, c)
}
