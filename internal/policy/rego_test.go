package policy

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/planreview/planreview/policies"
)

// TestRego runs every test in policies/, and requires each rule to have one.
func TestRego(t *testing.T) {
	names, err := fs.Glob(policies.FS, "*/*.rego")
	if err != nil {
		t.Fatal(err)
	}
	modules := map[string]*ast.Module{}
	for _, name := range names {
		text, _ := policies.FS.ReadFile(name)
		if modules[name], err = ast.ParseModule(name, string(text)); err != nil {
			t.Fatal(err)
		}
	}
	results, err := tester.NewRunner().SetModules(modules).RaiseBuiltinErrors(true).RunTests(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var tested []string
	for result := range results {
		tested = append(tested, strings.TrimSuffix(result.Location.File, "_test.rego"))
		if !result.Pass() {
			t.Errorf("%s: %s fails: %v", result.Location, result.Name, result.Error)
		}
	}

	rules, err := BuiltinRules()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules {
		if !slices.Contains(names, rule.ID+".rego") || !slices.Contains(tested, rule.ID) {
			t.Errorf("%[1]s must be policies/%[1]s.rego, with tests in policies/%[1]s_test.rego", rule.ID)
		}
		if rule.Title == "" || rule.Why == "" || rule.Fix == "" {
			t.Errorf("%s needs a title, a description and custom.fix", rule.ID)
		}
	}
}
