package policy

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/policies"
)

func filesOf(rules ...*builtinFile) []*builtinFile {
	files := slices.Clone(rules)
	for _, rule := range rules {
		files = append(files, rule.libraries...)
	}
	return files
}

func allBuiltin() []*builtinFile { return filesOf(slices.Collect(maps.Values(builtin().rules))...) }

// TestShortcutsChangeNothing compiles each rule with only its own libraries and every check, as a batch of one might be.
func TestShortcutsChangeNothing(t *testing.T) {
	for id, rule := range builtin().rules {
		careful, err := compileBuiltin(filesOf(rule), nil)
		if err != nil {
			t.Errorf("%s: %v", id, err)
			continue
		}
		quick, err := compileBuiltin(filesOf(rule), checkingStages)
		if err != nil {
			t.Fatal(err)
		}
		for name, module := range careful.Modules {
			if !module.Equal(quick.Modules[name]) {
				t.Errorf("%s compiles to something else without the checking stages", name)
			}
		}
		if about, err := rule.about(); err != nil || about.ID != id {
			t.Errorf("policies/%s.rego has the package of %q: %v", id, about.ID, err)
		}
	}
}

// TestScanSeesEveryReference compares the glance at a rule's text with what the parser finds in the whole file.
func TestScanSeesEveryReference(t *testing.T) {
	for _, file := range allBuiltin() {
		text, _ := policies.FS.ReadFile(file.name)
		module, err := ast.ParseModule(file.name, string(text))
		if err != nil {
			t.Fatal(err)
		}
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if ref[0].Equal(ast.InputRootDocument) && !slices.ContainsFunc(file.reads, ref[1:].HasPrefix) {
				t.Errorf("%s reads %s, which the scan misses", file.name, ref)
			}
			if ref.HasPrefix(ast.MustParseRef("data.planreview.rules")) && !ref.Equal(module.Package.Path) {
				t.Errorf("%s uses %s. Move what rules share to policies/lib", file.name, ref)
			}
			return false
		})
	}
}

func TestBuiltinRulesFitTheSchema(t *testing.T) {
	modules := map[string]*ast.Module{}
	for _, file := range allBuiltin() {
		modules[file.name], _ = file.module()
	}
	if err := checkInput(modules); err != nil {
		t.Error(err)
	}
}

func faulty() *model.Input {
	in := &model.Input{}
	in.Faults = []model.Fault{{At: model.Anchor("a"), Tool: "yaml", Cause: "It does not parse."}}
	return in
}

func TestOnlyRulesThatMayFireAreCompiled(t *testing.T) {
	lazy, eager := &Engine{newBuiltins(), &Team{}}, &Engine{newBuiltins(), &Team{}}
	eager.builtin.batchesFor(func(*builtinFile) bool { return true })
	in := faulty()
	got, err := lazy.Evaluate(t.Context(), in)
	want, eagerErr := eager.Evaluate(t.Context(), in)
	if err != nil || eagerErr != nil || len(got) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (%v), and with every rule %v (%v)", got, err, want, eagerErr)
	}
	if lazy.builtin.batches[lazy.builtin.rules["plan/data-loss"]] != nil || len(lazy.builtin.batches) > len(lazy.builtin.rules)/2 {
		t.Errorf("one fault compiles %d rules", len(lazy.builtin.batches))
	}
}

func BenchmarkCompile(b *testing.B) {
	for name, skipped := range map[string][]ast.StageID{"checked": nil, "unchecked": checkingStages} {
		b.Run("every rule "+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := compileBuiltin(filesOf(slices.Collect(maps.Values(newBuiltins().rules))...), skipped); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("first evaluation", func(b *testing.B) {
		for b.Loop() {
			if _, err := (&Engine{newBuiltins(), &Team{}}).Evaluate(b.Context(), faulty()); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func TestNoRuleNamesTheWholeInput(t *testing.T) {
	for id, rule := range builtin().rules {
		if slices.ContainsFunc(rule.reads, func(read ast.Ref) bool { return len(read) == 0 }) {
			t.Errorf("%s would be compiled for every review", id)
		}
	}
}
