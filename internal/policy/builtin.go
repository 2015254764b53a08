package policy

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"golang.org/x/sync/errgroup"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/policies"
)

// Compiling every built-in rule would take longer than a small review does, so a rule is compiled when an input first
// calls for it. A finding needs a site, and sites come only from the input. A rule therefore cannot fire while the
// parts of the input that it names hold none, and a glance at its text shows which those are.

// builtinFile is an embedded rule or library.
type builtinFile struct {
	name string
	// reads are the paths into the input that it or its libraries name. The empty path is the whole input.
	reads     []ast.Ref
	libraries []*builtinFile
	module    func() (*ast.Module, error)
	about     func() (Rule, error)
}

// builtins holds the built-in rules, and compiles them in batches. It is safe for concurrent use.
type builtins struct {
	rules map[string]*builtinFile

	mu      sync.Mutex
	batches map[*builtinFile]*batch
}

// batch is some rules that are compiled together, on first use.
type batch struct {
	query func() (rego.PreparedEvalQuery, error)
}

var builtin = sync.OnceValue(newBuiltins)

func newBuiltins() *builtins {
	b := &builtins{rules: map[string]*builtinFile{}, batches: map[*builtinFile]*batch{}}
	libraries := map[string]*builtinFile{}
	for _, id := range BuiltinIDs() {
		b.rules[id] = scan(id+".rego", libraries)
	}
	return b
}

// BuiltinIDs lists the built-in rules in order, without reading them.
func BuiltinIDs() []string {
	names, _ := fs.Glob(policies.FS, "*/*.rego") // The pattern is valid.
	names = slices.DeleteFunc(names, func(name string) bool { return path.Dir(name) == "lib" || strings.HasSuffix(name, "_test.rego") })
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".rego")
	}
	slices.Sort(names)
	return names
}

// BuiltinRules describes the built-in rules, in order of ID.
func BuiltinRules() ([]Rule, error) {
	var rules []Rule
	for _, id := range BuiltinIDs() {
		rule, err := builtin().rules[id].about()
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func scan(name string, libraries map[string]*builtinFile) *builtinFile {
	data, _ := policies.FS.ReadFile(name) // A library that is missing does not parse, which the tests report.
	metadata, code, _ := strings.Cut("\n"+string(data), "\npackage ")
	declaration, body, _ := strings.Cut(code, "\n")
	f := &builtinFile{name: name}
	f.module = sync.OnceValues(func() (*ast.Module, error) {
		text := strings.Repeat("\n", strings.Count(metadata, "\n")) + "package " + code
		return ast.ParseModuleWithOpts(name, text, ast.ParserOptions{Capabilities: capabilities()})
	})
	f.about = sync.OnceValues(func() (Rule, error) {
		module, err := ast.ParseModuleWithOpts(name, metadata+"\npackage "+declaration, ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()})
		if err != nil {
			return Rule{}, err
		}
		return describe(module)
	})
	for _, steps := range references(body, "input") {
		f.reads = append(f.reads, refOf(steps))
	}
	for _, steps := range references(body, "data.planreview.lib") {
		file := "lib/" + steps[0] + ".rego"
		if libraries[file] == nil {
			libraries[file] = scan(file, libraries)
		}
		f.reads = append(f.reads, libraries[file].reads...)
		f.libraries = append(append(f.libraries, libraries[file]), libraries[file].libraries...)
	}
	return f
}

// references returns the dotted names that follow each use of a name, outside comment lines.
func references(code, name string) [][]string {
	isOutside := func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var found [][]string
	for line := range strings.Lines(code) {
		if !strings.Contains(line, name) || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, isOutside) {
			if rest, ok := strings.CutPrefix(word+".", name+"."); ok {
				found = append(found, strings.FieldsFunc(rest, func(r rune) bool { return r == '.' }))
			}
		}
	}
	return found
}

// mayFire reports whether a part of the input that the rule reads can hold a site.
func (f *builtinFile) mayFire(input ast.Value, c *converter) bool {
	return slices.ContainsFunc(f.reads, func(read ast.Ref) bool {
		switch value, _ := input.Find(read); value := value.(type) {
		case *ast.Array:
			return value.Len() > 0
		case ast.String:
			return c.places[string(value)].Object != nil
		case ast.Object:
			return value.Len() > 0
		default:
			return false
		}
	})
}

func (f *builtinFile) judgesPlans() bool {
	rule, _ := f.about() // Evaluating the rule reports a failure.
	return !rule.SourceOnly
}

// batchesFor returns the batches that hold the wanted rules. Those that are in none yet make a new one.
func (b *builtins) batchesFor(wanted func(*builtinFile) bool) []*batch {
	var needed []*builtinFile
	for _, rule := range b.rules {
		if wanted(rule) {
			needed = append(needed, rule)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var batches []*batch
	var files []*builtinFile
	fresh := &batch{sync.OnceValues(func() (rego.PreparedEvalQuery, error) { return prepare(files) })}
	for _, rule := range needed {
		if b.batches[rule] == nil {
			b.batches[rule], files = fresh, append(append(files, rule), rule.libraries...)
		}
		if !slices.Contains(batches, b.batches[rule]) {
			batches = append(batches, b.batches[rule])
		}
	}
	return batches
}

// checkingStages only find mistakes, or serve features that no built-in rule uses. The tests compile with them.
var checkingStages = []ast.StageID{
	ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageCheckVoidCalls,
	ast.StageRewritePrintCalls, ast.StageParseMetadataBlocks, ast.StageSetAnnotationSet, ast.StageRewriteRegoMetadataCalls,
	ast.StageSetGraph, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads,
	ast.StageCheckRecursion, ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins,
	ast.StageBuildRequiredCapabilities,
}

func compileBuiltin(files []*builtinFile, skipped []ast.StageID) (*ast.Compiler, error) {
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		parsing.Go(func() error {
			_, err := f.module()
			return err
		})
	}
	if err := parsing.Wait(); err != nil {
		return nil, err
	}
	modules := map[string]*ast.Module{}
	for _, f := range files {
		modules[f.name], _ = f.module()
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities()).WithSkipStages(skipped...)
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

func prepare(files []*builtinFile) (rego.PreparedEvalQuery, error) {
	compiler, err := compileBuiltin(files, checkingStages)
	if err != nil {
		return rego.PreparedEvalQuery{}, err
	}
	return rego.New(
		rego.Compiler(compiler), rego.Capabilities(capabilities()), rego.StrictBuiltinErrors(true),
		rego.Query("data.planreview.rules[family][name].findings[finding]"),
	).PrepareForEval(context.Background()) // The batch outlives the review that first asks for it.
}

// evaluate runs the rules that may fire on an input that c has converted.
func (b *builtins) evaluate(ctx context.Context, c *converter, input ast.Value) ([]Verdict, error) {
	var verdicts []Verdict
	for _, batch := range b.batchesFor(func(rule *builtinFile) bool { return rule.mayFire(input, c) && (!c.plan || rule.judgesPlans()) }) {
		query, err := batch.query()
		if err != nil {
			return nil, err
		}
		results, err := query.Eval(ctx, rego.EvalParsedInput(input))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, withoutValues(err, "planreview")
		}
		for _, result := range results {
			rule, err := b.rules[fmt.Sprintf("%v/%v", result.Bindings["family"], result.Bindings["name"])].about()
			if err != nil {
				return nil, err
			}
			verdict, err := c.verdict(rule, result.Bindings["finding"])
			if err != nil {
				return nil, err
			}
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts, nil
}

// usualFacts are the parts of the input that nearly every target of a kind fills.
var usualFacts = map[model.TargetKind][]string{
	model.Overlay:       {"objects", "workloads", "kustomize", "changes.objects", "changes.containers", "links.ports", "links.selectors", "links.references"},
	model.Chart:         {"objects", "workloads", "changes.objects", "changes.containers", "links.ports", "links.selectors", "links.references"},
	model.Manifests:     {"objects", "workloads", "changes.objects", "changes.containers"},
	model.NomadJob:      {"workloads", "changes.containers"},
	model.TerraformRoot: {"changes.terraform.resources"},
	model.PlanFile:      {"plan.changes"},
}

// frequentFacts are those that many fill, and whose rules a spare core may as well compile next.
var frequentFacts = map[model.TargetKind][]string{model.TerraformRoot: {"workloads", "changes.containers"}}

// Warm compiles the rules that targets of some kinds will call for, so that this can overlap with loading them.
func Warm(kinds []model.TargetKind) {
	for _, table := range []map[model.TargetKind][]string{usualFacts, frequentFacts} {
		var facts []ast.Ref
		for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
			for _, fact := range table[kind] {
				facts = append(facts, refOf(strings.Split(fact, ".")))
			}
		}
		for _, batch := range builtin().batchesFor(func(rule *builtinFile) bool {
			return slices.ContainsFunc(rule.reads, func(read ast.Ref) bool { return slices.ContainsFunc(facts, read.HasPrefix) })
		}) {
			_, _ = batch.query() // Evaluate reports a failure.
		}
	}
}

func refOf(steps []string) ast.Ref {
	ref := make(ast.Ref, len(steps))
	for i, step := range steps {
		ref[i] = ast.StringTerm(step)
	}
	return ref
}
