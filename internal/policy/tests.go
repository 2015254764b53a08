package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// TestResult is the outcome of one test.
type TestResult struct {
	Name string
	// Place is FILE:LINE, of the expression that failed where that is known.
	Place   string
	Skipped bool
	// Failure is "" for a test that passes.
	Failure string
	// Output is what the test printed.
	Output string
}

// Test runs the suite's test_ rules in the same sandbox as its policies.
func (s Suite) Test(ctx context.Context) ([]TestResult, error) {
	sources, err := s.read()
	if err != nil {
		return nil, err
	}
	data, err := s.data()
	if err != nil {
		return nil, err
	}
	sources = append(sources, library())
	var all []*tester.Result
	// As in a review, a function that fails is an error for planreview's rules, and only undefined for conftest's.
	for _, native := range []bool{true, false} {
		modules, err := needed(sources, func(f sourceFile) bool { return f.isNative() == native })
		if err != nil {
			return nil, err
		}
		run := func(trace bool) (results []*tester.Result, err error) {
			outcomes, err := tester.NewRunner().SetCompiler(newTeamCompiler().WithEnablePrintStatements(true)).SetModules(modules).
				SetStore(inmem.NewFromObject(data)).AddCustomBuiltins(configParsers(sources)).
				CapturePrintOutput(true).EnableTracing(trace).RaiseBuiltinErrors(native).SetTimeout(Deadline).RunTests(ctx, nil)
			if err != nil {
				return nil, explain(s.Policies[0].String(), err)
			}
			for outcome := range outcomes {
				if strings.HasPrefix(outcome.Package, "data.planreview.") == native {
					results = append(results, outcome)
				}
			}
			return results, nil
		}
		results, err := run(false)
		// A trace shows which line fails. One of a test that never ends would fill the memory.
		if slices.ContainsFunc(results, func(r *tester.Result) bool { return r.Fail }) &&
			!slices.ContainsFunc(results, func(r *tester.Result) bool { return topdown.IsCancel(r.Error) }) {
			results, err = run(true)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	slices.SortFunc(all, func(a, b *tester.Result) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), a.Location.Row-b.Location.Row)
	})
	results := make([]TestResult, len(all))
	for i, outcome := range all {
		results[i] = resultOf(outcome)
	}
	return results, ctx.Err()
}

func resultOf(outcome *tester.Result) TestResult {
	at := outcome.Location
	result := TestResult{Name: outcome.Name, Skipped: outcome.Skip, Output: string(outcome.Output)}
	switch {
	case outcome.Error != nil:
		result.Failure = outcome.Error.Error()
	case outcome.Fail:
		result.Failure = "it does not hold"
		// The last expression of the test's own body that failed is the one that ended it.
		for _, event := range outcome.Trace {
			if l := event.Location; event.Op == topdown.FailOp && l != nil && l.File == at.File && within(l.Row, outcome) && l.Row >= at.Row {
				line, _, _ := strings.Cut(string(l.Text), "\n")
				at, result.Failure = l, "`"+line+"` does not hold"
			}
		}
	}
	result.Place = fmt.Sprintf("%s:%d", at.File, at.Row)
	return result
}

func within(row int, outcome *tester.Result) bool {
	return row >= outcome.Location.Row && row <= outcome.Location.Row+strings.Count(string(outcome.Location.Text), "\n")
}
