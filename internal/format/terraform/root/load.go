// Package root loads a Terraform root or published module from its source, without a plan or providers.
package root

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/schemas"
	"github.com/planreview/planreview/internal/format/terraform/terragrunt"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Surroundings is what the rest of the repository says about a target.
type Surroundings struct {
	Role model.ModuleRole
	// Unit is nil unless Terragrunt runs it.
	Unit *terragrunt.Unit
	// ValuesFiles are its .tfvars files.
	ValuesFiles []string
	// Borrowed are those among them that lie outside it, where a script fetches them from.
	// Shared are those that a script passes beside another, and that so belong to every environment.
	Borrowed, Shared []string
	// ValueSets, when the settings give them, are the files of each environment.
	ValueSets [][]string
	// Scripts returns the Makefiles, scripts and workflows that may run it.
	Scripts func() []string
	// RunBy reports whether a script is known to run it, and not merely able to.
	RunBy func(script string) bool
	// Schemas returns the provider schemas that the user has given.
	Schemas func() schemas.Set
	// Generated reports whether a missing file may be written before Terraform runs.
	Generated func(file string) bool
	// Readers returns the lines, anywhere in the repository, that read a root's output of some name.
	Readers func(output string) []source.Range
	// Owners returns the roots that keep their state in a place.
	Owners func(model.Backend) []Owner
	// Overridden reports whether the backend in a file may give way to other settings.
	Overridden func(file string) bool
}

// loader holds one target while it is loaded.
type loader struct {
	Surroundings
	env     format.Env
	target  *model.Target
	facts   *model.Module
	tree    *module.Tree
	top     *module.Node
	values  []*module.File
	faulted map[string]bool
	effort  float64
	users   func() users
	// getsSource says for each folder whether a file there gives it more source. Finding out reads its scripts.
	getsSource map[string]bool
}

// Load fills in a target. It fails only when ctx ends.
func Load(ctx context.Context, env format.Env, target *model.Target, around Surroundings) error {
	target.Terraform = &model.Module{Role: around.Role, IsUnit: around.Unit != nil, SoundAttributes: map[string]bool{}, Conduct: map[string]model.Node{}}
	l := &loader{Surroundings: around, env: env, target: target, facts: target.Terraform, getsSource: map[string]bool{}}
	fetched := func(node *module.Node) map[string]string { return l.fetchModules(ctx, node) }
	if around.Unit != nil {
		l.tree = l.unitTree(ctx, fetched)
	} else {
		l.tree = module.LoadWith(env, target.Path, fetched)
	}
	l.top, l.users, l.faulted = l.tree.Nodes[0], sync.OnceValue(l.findUsers), map[string]bool{}
	for _, gap := range l.tree.Unfollowed {
		target.Miss(gap)
	}
	for _, node := range l.tree.Nodes {
		if !node.Repeat {
			l.checkModule(ctx, node)
		}
	}
	l.readValues()
	if l.Unit != nil {
		l.checkUnit(ctx)
	}
	l.validateValues(ctx)
	l.facts.Declaration, l.facts.Readings = l.declaration, l.readings
	l.describeInterface(ctx)
	l.describeAddresses(ctx)
	l.describeConduct()
	l.describeProviders()
	l.evaluate(ctx)
	l.validate(ctx)
	for _, node := range l.tree.Nodes {
		if !node.Repeat {
			l.findCredentials(node)
		}
	}
	if l.Role == model.PublishedModule {
		target.Miss(model.Gap{Code: model.NeedsPlan, Quiet: true, Reason: "what the change does to resources depends on the values of each caller"})
	}
	l.dropUpstreamFaults()
	slices.Sort(target.Files)
	target.Files = slices.Compact(target.Files)
	return ctx.Err()
}

func (l *loader) checkModule(ctx context.Context, node *module.Node) {
	l.target.Files = append(l.target.Files, node.Files...)
	for _, err := range node.Unread {
		l.target.Skip(model.Unreadable, 0, "%v", err)
	}
	for _, p := range node.Problems {
		l.fault(node.Prefix, p)
	}
	if node.Unparsed {
		l.target.Abandon()
	}
	for _, call := range node.All(module.Call) {
		if child := node.Children[call.Name]; child != nil {
			l.checkCall(ctx, child)
		}
	}
	l.checkDefaults(node)
	if !node.Complete() {
		return
	}
	l.checkReferences(node)
	for _, b := range node.Blocks {
		l.checkExpressions(node, b)
		l.checkMetaArguments(node, b)
		if b.Kind == module.Output && node == l.top {
			l.checkSensitiveOutput(b)
		}
	}
}

func (l *loader) fault(prefix string, p module.Problem) {
	l.addFault(p, model.Fault{At: model.Anchor(prefix+p.ID, p.At)})
}

// addFault gives a fault the words of a problem, and keeps it unless its site already has one.
func (l *loader) addFault(p module.Problem, f model.Fault) {
	if !l.faulted[f.At.Object.ID] {
		f.Tool, f.Cause, f.Fix = "terraform", p.Cause, p.Fix
		l.faulted[f.At.Object.ID], l.target.Faults = true, append(l.target.Faults, f)
	}
}

func (l *loader) readValues() {
	if l.Unit != nil {
		l.ValuesFiles, l.Borrowed = l.unitValues(), nil
	}
	l.env.Tree.Prefetch(l.ValuesFiles)
	for _, name := range l.ValuesFiles {
		l.target.Files = append(l.target.Files, name)
		file, err := module.ParseFile(l.env, name)
		switch {
		case err == nil && file.Syntax == nil && slices.Contains(l.Borrowed, name) && l.isForeign(file):
			// It is meant for another root.
		case err != nil:
			l.target.SkipFile(model.Unreadable, name, "%v", err)
		case file.Syntax == nil:
			l.values = append(l.values, file)
			if l.Unit == nil || path.Dir(name) == l.Unit.Dir {
				l.checkValues(file) // Any other is shared between units.
			}
			l.findValueCredentials(file)
			if file.Encoding != nil {
				l.fault("", *file.Encoding)
			}
		case isTemplated(file.Text):
			l.target.SkipFile(model.Unreadable, name, "`%s` is encrypted, or a template for another tool", name)
		default:
			l.fault("", *file.Syntax)
			l.target.Abandon()
		}
	}
}
