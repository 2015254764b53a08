// Package policy compiles Rego rules and evaluates them on one target at a time.
package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/policies"
)

// Rule is a rule's metadata.
type Rule = report.Rule

// Engine is a set of compiled rules. It is safe for concurrent use.
type Engine struct {
	// Rules is in order of ID.
	Rules []Rule

	query rego.PreparedEvalQuery
	team  *Team
}

const rulesRoot = "data.planreview.rules"

// Builtin returns the built-in rules, which it compiles on the first call.
var Builtin = sync.OnceValues(func() (*Engine, error) {
	names, err := fs.Glob(policies.FS, "*/*.rego")
	if err != nil {
		return nil, err
	}
	modules := map[string]*ast.Module{}
	options := ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.rego") {
			continue
		}
		text, err := policies.FS.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if modules[name], err = ast.ParseModuleWithOpts(name, string(text), options); err != nil {
			return nil, err
		}
	}
	return compile(context.Background(), modules)
})

func compile(ctx context.Context, modules map[string]*ast.Module) (*Engine, error) {
	e := &Engine{team: &Team{}}
	for name, module := range modules {
		if strings.HasPrefix(module.Package.Path.String(), rulesRoot) {
			rule, err := describe(module)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			e.Rules = append(e.Rules, rule)
		}
	}
	slices.SortFunc(e.Rules, byID)

	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	var err error
	e.query, err = rego.New(
		rego.Compiler(compiler), rego.Capabilities(capabilities()), rego.StrictBuiltinErrors(true),
		rego.Query(rulesRoot+"[family][name].findings[finding]"),
	).PrepareForEval(ctx)
	return e, err
}

// BuiltinIDs lists the built-in rules without reading them.
func BuiltinIDs() []string {
	names, _ := fs.Glob(policies.FS, "*/*.txtar") // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".txtar")
	}
	return names
}

// With returns an engine that also runs a team's policies.
func (e *Engine) With(team *Team) *Engine {
	return &Engine{Rules: slices.SortedFunc(slices.Values(slices.Concat(e.Rules, team.Rules)), byID), query: e.query, team: team}
}

func byID(a, b Rule) int { return strings.Compare(a.ID, b.ID) }

func packageMetadata(module *ast.Module) *ast.Annotations {
	if i := slices.IndexFunc(module.Annotations, func(a *ast.Annotations) bool { return a.Scope == "package" }); i >= 0 {
		return module.Annotations[i]
	}
	return nil
}

// describe reads a rule's ID from its package, and the rest from the METADATA comment above that.
func describe(module *ast.Module) (Rule, error) {
	steps := strings.Split(namespaceOf(module), ".")
	if len(steps) != 4 {
		return Rule{}, errors.New("a rule's package must be planreview.rules.FAMILY.NAME")
	}
	metadata := cmp.Or(packageMetadata(module), &ast.Annotations{})
	var custom struct {
		Severity report.Severity `json:"severity"`
		Fix      string          `json:"fix"`
	}
	custom.Severity = report.Error
	text, err := json.Marshal(metadata.Custom)
	if err != nil || json.Unmarshal(text, &custom) != nil || custom.Severity.Rank() == 0 {
		return Rule{}, errors.New("in the METADATA, custom.severity must be error, warning or note, and custom.fix a text")
	}
	id := steps[2] + "/" + steps[3]
	return Rule{
		ID: id, Title: cmp.Or(metadata.Title, "The rule `"+id+"` fires"), Why: strings.TrimSpace(metadata.Description),
		Fix: strings.TrimSpace(custom.Fix), Severity: custom.Severity,
	}, nil
}

// Rule looks a rule up by its ID.
func (e *Engine) Rule(id string) (Rule, bool) {
	i, ok := slices.BinarySearchFunc(e.Rules, id, func(r Rule, id string) int { return strings.Compare(r.ID, id) })
	if !ok {
		return Rule{}, false
	}
	return e.Rules[i], true
}

// BuiltinRules describes the built-in rules, in order of ID.
func BuiltinRules() ([]Rule, error) {
	engine, err := Builtin()
	if err != nil {
		return nil, err
	}
	return engine.Rules, nil
}
