package cli

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/schema"
)

func TestDocsSettingsSchema(t *testing.T) {
	matchesFile(t, top+"/docs/settings.schema.json", config.Schema())
}

// TestDocsRules generates docs/rules.md from the rules' metadata and examples.
func TestDocsRules(t *testing.T) {
	rules, err := policy.BuiltinRules()
	if err != nil {
		t.Fatal(err)
	}
	var index, entries strings.Builder
	family := ""
	for _, rule := range rules {
		example, err := policy.ExampleOf(rule.ID)
		if err != nil {
			t.Fatal(err)
		}
		if path.Dir(rule.ID) != family {
			family = path.Dir(rule.ID)
			fmt.Fprintf(&entries, "\n## %s\n", family)
		}
		bad, good := example.Diffs()
		fmt.Fprintf(&index, "| [`%s`](%s) | %s | %s |\n", rule.ID, anchor(rule.ID), rule.Severity, rule.Title)
		fmt.Fprintf(&entries, "\n### %s\n\n**%s.** %s\n\nFix: %s\n\n<details><summary>Example</summary>\n\nIt fires on this:\n\n%s\nIt stays quiet on this:\n\n%s\n</details>\n",
			rule.ID, rule.Title, rule.Why, rule.Fix, render.Fence("diff", bad), render.Fence("diff", good))
	}
	matchesFile(t, top+"/docs/rules.md", "# Rules\n\n<!-- `make golden` writes this page from policies/. -->\n\n"+
		"`planreview rules` lists these, and `planreview explain RULE` shows one. The tests run every example.\n"+
		"[Settings](settings.md) change a rule's severity or waive a finding, and [policies](policies.md) add rules of your own.\n\n"+
		"| Severity | Meaning |\n|---|---|\n"+
		"| `error` | The repository proves it: it will not build, apply or connect, or it loses data or leaks a secret. |\n"+
		"| `warning` | Likely wrong, on evidence that the message shows. |\n"+
		"| `note` | Advice. It is folded away and never fails a review. |\n\n"+
		"The severity below is a rule's usual one. A finding can differ from it with the strength of its evidence.\n\n"+
		"| Rule | Severity | Finds |\n|---|---|---|\n"+index.String()+entries.String())
}

// modelNotes holds what the source of package model says of its types.
type modelNotes struct {
	// comments is keyed by Type or Type.Field, and values by the type of some constants.
	comments map[string]string
	values   map[string][]string
}

func readModelNotes(t *testing.T) modelNotes {
	t.Helper()
	notes := modelNotes{map[string]string{}, map[string][]string{}}
	names, _ := filepath.Glob("../model/*.go")
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok {
				for _, spec := range group.Specs {
					notes.add(group, spec)
				}
			}
		}
	}
	return notes
}

func (n modelNotes) add(group *ast.GenDecl, spec ast.Spec) {
	prose := func(doc *ast.CommentGroup) string {
		return strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace(strings.Join(strings.Fields(doc.Text()), " "))
	}
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		n.comments[spec.Name.Name] = prose(group.Doc)
		if record, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range record.Fields.List {
				for _, name := range field.Names {
					n.comments[spec.Name.Name+"."+name.Name] = prose(field.Doc)
				}
			}
		}
	case *ast.ValueSpec:
		if kind, ok := spec.Type.(*ast.Ident); ok && len(spec.Values) == 1 {
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value)
				n.values[kind.Name] = append(n.values[kind.Name], "`"+value+"`")
			}
		}
	}
}

// TestDocsInput generates docs/policy-input.md from package model and its comments.
func TestDocsInput(t *testing.T) {
	notes, records := readModelNotes(t), []reflect.Type{reflect.TypeFor[model.Input]()}
	var describe func(reflect.Type) string
	describe = func(of reflect.Type) string {
		switch kind := of.Kind(); {
		case of == reflect.TypeFor[model.Site]():
			return "site"
		case kind == reflect.Slice:
			return "list of " + strings.TrimSuffix(describe(of.Elem()), " or null")
		case kind == reflect.Map:
			return "map of " + describe(of.Elem())
		case kind == reflect.Pointer:
			return describe(of.Elem()) + " or null"
		case kind == reflect.Struct:
			if !slices.Contains(records, of) {
				records = append(records, of)
			}
			return fmt.Sprintf("[%s](%s)", of.Name(), anchor(of.Name()))
		case len(notes.values[of.Name()]) > 0:
			return strings.Join(notes.values[of.Name()], ", ")
		case kind == reflect.Interface:
			return "anything"
		case kind == reflect.String || kind == reflect.Bool:
			return kind.String()
		default:
			return "number"
		}
	}
	var page strings.Builder
	page.WriteString("# The policy input\n\n<!-- `make golden` writes this page from internal/model. -->\n\n" +
		"This is version 1 of what [a rule](policies.md) sees. Later releases add fields and values, and never remove or retype one.\n" +
		"A site is an opaque string that names a place, or null. A list is never null. `planreview schema input` prints the JSON Schema.\n")
	for i := 0; i < len(records); i++ {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Field | Type | Notes |\n|---|---|---|\n", records[i].Name(), notes.comments[records[i].Name()])
		for _, field := range reflect.VisibleFields(records[i]) {
			if name := schema.NameOf(field); name != "" {
				owner := records[i]
				if len(field.Index) > 1 {
					owner = owner.FieldByIndex(field.Index[:len(field.Index)-1]).Type
				}
				fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, describe(field.Type), notes.comments[owner.Name()+"."+field.Name])
			}
		}
	}
	matchesFile(t, top+"/docs/policy-input.md", page.String())
}
