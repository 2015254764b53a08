// Package policy compiles Rego rules and evaluates them on one target at a time.
package policy

import (
	"context"
	"encoding/json"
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

// capabilities leaves a policy no network, clock, randomness or environment.
var capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.Builtins = slices.DeleteFunc(slices.Clone(c.Builtins), func(b *ast.Builtin) bool { return b.Nondeterministic })
	c.AllowNet = []string{}
	return c
})

func compile(ctx context.Context, modules map[string]*ast.Module) (*Engine, error) {
	e := &Engine{}
	for name, module := range modules {
		if strings.HasPrefix(module.Package.Path.String(), rulesRoot) {
			rule, err := describe(module)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			e.Rules = append(e.Rules, rule)
		}
	}
	slices.SortFunc(e.Rules, func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })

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

func describe(module *ast.Module) (Rule, error) {
	path := module.Package.Path
	i := slices.IndexFunc(module.Annotations, func(a *ast.Annotations) bool { return a.Scope == "package" })
	if len(path) != 5 || i < 0 {
		return Rule{}, fmt.Errorf("a rule needs the package %s.FAMILY.NAME and a METADATA comment above it", strings.TrimPrefix(rulesRoot, "data."))
	}
	metadata := module.Annotations[i]
	family, _ := path[3].Value.(ast.String)
	name, _ := path[4].Value.(ast.String)
	rule := Rule{ID: string(family + "/" + name), Title: metadata.Title, Why: strings.TrimSpace(metadata.Description)}
	if err := decode(metadata.Custom, &rule); err != nil || rule.Severity.Rank() == 0 {
		return Rule{}, fmt.Errorf("the METADATA of %s needs custom.severity: error, warning or note", rule.ID)
	}
	return rule, nil
}

// decode fills a struct from a value that came out of Rego.
func decode(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// Rule looks a rule up by its ID.
func (e *Engine) Rule(id string) (Rule, bool) {
	i, ok := slices.BinarySearchFunc(e.Rules, id, func(r Rule, id string) int { return strings.Compare(r.ID, id) })
	if !ok {
		return Rule{}, false
	}
	return e.Rules[i], true
}
