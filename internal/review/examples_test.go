package review

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

func reviewFiles(t testing.TB, base, head policy.Files, options Options) *report.Report {
	t.Helper()
	options.Remotes = []string{"https://github.com/example/shop.git"}
	// A file named plan.json is the change's plan.
	for _, name := range slices.Sorted(maps.Keys(head)) {
		if path.Base(name) == "plan.json" {
			options.Plans = append(options.Plans, planOf(name, string(head[name])))
		}
	}
	out, err := Change(t.Context(), tree.Compare(tree.Memory(base), tree.Memory(head)), options)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// TestRuleExamples holds every rule to the example beside it, through the whole pipeline.
func TestRuleExamples(t *testing.T) {
	engine, err := policy.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range engine.Rules {
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			example, err := policy.ExampleOf(rule.ID)
			if err != nil || len(example.Bad) == 0 || len(example.Good) == 0 {
				t.Fatalf("it needs a bad and a good example: %v", err)
			}
			head := example.Base.With(example.Bad)
			bad := reviewFiles(t, example.Base, head, Options{})
			i := slices.IndexFunc(bad.Findings, func(f report.Finding) bool { return f.Rule == rule.ID })
			if i < 0 {
				t.Fatalf("the bad example gives %+v, skipping %+v", bad.Findings, bad.Skipped)
			}
			checkMarkedLine(t, head, bad.Findings[i])

			good := reviewFiles(t, example.Base, example.Base.With(example.Good), Options{})
			for _, f := range good.Findings {
				if f.Rule == rule.ID || f.Severity != report.Note {
					t.Errorf("the good example gives %s at %s:%d: %s", f.Rule, f.File, f.Line, f.Message)
				}
			}
			if len(good.Targets) == 0 {
				t.Error("the good example reaches no target, so it shows nothing")
			}
		})
	}
}

func checkMarkedLine(t *testing.T, head policy.Files, f report.Finding) {
	t.Helper()
	for name, data := range head {
		if before, _, marked := strings.Cut(string(data), policy.ExampleMark); marked {
			if line := strings.Count(before, "\n") + 1; f.File != name || f.Line != line {
				t.Errorf("the finding is at %s:%d, want %s:%d", f.File, f.Line, name, line)
			}
		}
	}
}
