package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/planreview/planreview/internal/report"
)

const (
	conftestFamily = "conftest"
	manifestsOnly  = "manifests"
	plansOnly      = "plans"
	// conftest hands a policy the document as its input, and the file's name as data.
	conftestContext = " with data.conftest.file as input.file with input as input.document"
)

var conftestName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$`) })

// conftestSuite is what one run of conftest would evaluate.
type conftestSuite struct {
	rules   []*conftestRule
	combine bool
	input   string
	// words are those that the policies and their data hold.
	words func() vocabulary
}

// conftestRule is all the definitions of one name in one package.
type conftestRule struct {
	Rule
	query
	// suffix is the name by which an exception knows the rule.
	suffix      string
	exceptions  *query
	definitions []definition
}

func hasConftestRule(f sourceFile) bool {
	return f.module != nil && !f.isTest() && !f.isNative() &&
		slices.ContainsFunc(f.module.Rules, func(r *ast.Rule) bool { return conftestName().MatchString(nameOf(r)) })
}

func (s Suite) selects(namespace string) bool {
	if len(s.Namespaces) == 0 {
		return s.AllNamespaces || namespace == "main"
	}
	return s.AllNamespaces || slices.ContainsFunc(s.Namespaces, func(pattern string) bool {
		matched, _ := path.Match(pattern, namespace)
		return matched
	})
}

// isMeant reports whether a file shows that a guessed folder is for conftest or planreview.
func (s Suite) isMeant(f sourceFile) bool {
	if f.module == nil && s.selects(f.namespace) && !f.isTest() {
		text, _ := f.Tree.Text(f.Path)
		return regexp.MustCompile(`(?m)^\s*(deny|violation|warn)`).Match(text)
	}
	return isRuleFile(f) || s.selects(f.namespace) && hasConftestRule(f)
}

func (c compilation) conftestSuite(ctx context.Context, data map[string]any) (*conftestSuite, error) {
	// conftest would find nothing to run in such a folder, and pass.
	if !c.Guessed && len(c.Namespaces) == 0 && !slices.ContainsFunc(c.sources, func(f sourceFile) bool { return f.namespace == "main" }) {
		c.AllNamespaces = true
	}
	suite := &conftestSuite{combine: c.Combine, input: c.Input}
	modules, err := needed(c.sources, func(f sourceFile) bool { return !f.isNative() && (!c.Guessed || c.selects(f.namespace)) })
	if err != nil || len(modules) == 0 {
		return suite, err
	}
	compiler, err := c.compile(modules)
	if err != nil {
		return nil, err
	}
	suite.words = sync.OnceValue(func() vocabulary { return policyWords(modules, data) })
	rules, exceptions := map[string]*conftestRule{}, map[string]*query{}
	for _, file := range c.sources {
		if file.module == nil || file.isNative() || !c.selects(file.namespace) {
			continue
		}
		for _, written := range file.module.Rules {
			name := nameOf(written)
			id, match := conftestFamily+"/"+file.namespace+"."+name, conftestName().FindStringSubmatch(name)
			if match != nil && rules[id] == nil || name == "exception" && exceptions[file.namespace] == nil {
				q, err := c.prepare(ctx, compiler, "value = "+file.module.Package.Path.String()+"."+name+conftestContext, written.Location)
				if err != nil {
					return nil, err
				}
				if match == nil {
					exceptions[file.namespace] = &q
					continue
				}
				rules[id] = &conftestRule{Rule: describeConftest(id, match[1], written), query: q, suffix: strings.TrimPrefix(match[2], "_")}
			}
			if match != nil {
				rules[id].definitions = append(rules[id].definitions, definitionOf(written))
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		rules[id].exceptions = exceptions[strings.TrimSuffix(path.Base(id), path.Ext(id))]
		suite.rules = append(suite.rules, rules[id])
	}
	return suite, nil
}

func describeConftest(id, prefix string, written *ast.Rule) Rule {
	rule := Rule{ID: id, Title: "The conftest rule `" + path.Base(id) + "`", Severity: report.Error, Source: written.Location.File}
	if prefix == "warn" {
		rule.Severity = report.Warning
	}
	if len(written.Annotations) > 0 {
		rule.Title, rule.Why = cmp.Or(written.Annotations[0].Title, rule.Title), strings.TrimSpace(written.Annotations[0].Description)
	}
	return rule
}

// check runs the conftest policies on the documents of one target.
func (t *Team) check(ctx context.Context, kind string, documents []*document) ([]Verdict, error) {
	var verdicts []Verdict
	for _, suite := range t.conftest {
		if cmp.Or(suite.input, kind) != kind || len(documents) == 0 {
			continue
		}
		size := 1
		if suite.combine {
			size = len(documents)
		}
		for batch := range slices.Chunk(documents, size) {
			found, err := suite.check(ctx, batch)
			if err != nil {
				return nil, err
			}
			verdicts = append(verdicts, found...)
		}
	}
	return verdicts, nil
}

func (s *conftestSuite) inputOf(documents []*document) ast.Value {
	file, value := documents[0].file, ast.NewTerm(documents[0].value())
	if s.combine {
		items := make([]*ast.Term, len(documents))
		for i, d := range slices.SortedStableFunc(slices.Values(documents), func(a, b *document) int { return cmp.Compare(a.file, b.file) }) {
			items[i] = ast.ObjectTerm(ast.Item(ast.StringTerm("path"), ast.StringTerm(d.file)), ast.Item(ast.StringTerm("contents"), ast.NewTerm(d.value())))
		}
		file, value = "Combined", ast.ArrayTerm(items...)
	}
	return ast.NewObject(
		ast.Item(ast.StringTerm("document"), value),
		ast.Item(ast.StringTerm("file"), ast.ObjectTerm(
			ast.Item(ast.StringTerm("name"), ast.StringTerm(path.Base(file))), ast.Item(ast.StringTerm("dir"), ast.StringTerm(path.Dir(file))),
		)),
	)
}

func (s *conftestSuite) check(ctx context.Context, documents []*document) ([]Verdict, error) {
	input := s.inputOf(documents)
	censor := sync.OnceValue(func() censor { return newCensor(documents, s.words) })
	var verdicts []Verdict
	for _, rule := range s.rules {
		value, err := rule.eval(ctx, input)
		if err != nil {
			return nil, err
		}
		results, err := rule.results(value)
		if err != nil {
			return nil, err
		}
		if len(results) == 0 {
			continue
		}
		excepted, err := rule.isExcepted(ctx, input)
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			result.message = censor().clean(result.message)
			v := rule.verdict(result, documents)
			if excepted {
				v.Key += " (excepted)" // Losing the exception makes it new.
				v.Exception = &report.Waiver{Place: report.Place{File: rule.exceptions.at.File, Line: rule.exceptions.at.Row}, Reason: "The policy makes an exception."}
			}
			verdicts = append(verdicts, v)
		}
	}
	return verdicts, nil
}

// result is one element of a conftest rule's value.
type result struct {
	message string
	// path leads into the document, when the policy gives one beside its msg.
	path []string
}

// results also reads the forms that conftest passes over in silence, such as `deny[msg] if`.
func (r *conftestRule) results(value any) ([]result, error) {
	var items []any
	switch v := value.(type) {
	case []any:
		items = v
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, key)
		}
	case string:
		items = []any{v}
	case bool:
		if v {
			items = []any{r.Title}
		}
	}
	var results []result
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if fields != nil {
			item = fields["msg"]
		}
		message, ok := item.(string)
		if !ok {
			return nil, fmt.Errorf("%s: a result must be a text, or an object whose `msg` is one", r.place())
		}
		found := result{message: message}
		steps, _ := fields["path"].([]any)
		for _, step := range steps {
			found.path = append(found.path, fmt.Sprint(step))
		}
		if message != "" {
			results = append(results, found)
		}
	}
	return results, nil
}

func (r *conftestRule) isExcepted(ctx context.Context, input ast.Value) (bool, error) {
	if r.exceptions == nil {
		return false, nil
	}
	value, err := r.exceptions.eval(ctx, input)
	lists, _ := value.([]any)
	return slices.ContainsFunc(lists, func(list any) bool {
		names, _ := list.([]any)
		return slices.Contains(names, any(r.suffix))
	}), err
}

func (r *conftestRule) verdict(found result, documents []*document) Verdict {
	written := r.definitionFor(found.message)
	at, subject := subjectOf(found.message, documents).place(found, written)
	title, more, _ := strings.Cut(strings.TrimSpace(found.message), "\n")
	title = strings.TrimSuffix(title, ".")
	detail := strings.TrimSpace(fmt.Sprintf("%s\n`%s:%d` says this of %s.", more, written.at.File, written.at.Row, subject))
	return Verdict{Rule: r.ID, Severity: r.Severity, Title: title, Detail: detail, Key: found.message, Cause: r.ID + title, At: at}
}
