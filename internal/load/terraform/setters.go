package terraform

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// computedName is a TF_VAR_ whose name a macro or a loop fills in.
var computedName = regexp.MustCompile(`TF_VAR_["']?[$%{]`)

func isTerragrunt(file string) bool { return path.Base(file) == "terragrunt.hcl" }

// setters finds the lines that give a root's variable a value.
func (l *loader) setters(name string, scripts []string) []model.Setter {
	var found []model.Setter
	add := func(form model.SetterForm, at source.Range, passed bool) {
		found = append(found, model.Setter{At: model.Anchor("setter/"+name, at), File: at.File, Form: form, PassedOn: passed})
	}
	for _, file := range l.values {
		if a := file.Body.Attributes[name]; a != nil {
			add(model.SetByValues, source.At(file.Name, a.SrcRange.Start.Line), false)
		}
	}
	quoted := regexp.QuoteMeta(name)
	direct := regexp.MustCompile(`(?:TF_VAR_` + quoted + `|-var[ =]+\\?["']?` + quoted + `)(?:$|[^\w-](.*))`)
	macro := regexp.MustCompile(`(?i)(?:call +[\w-]*var[\w-]* *,|tf_?vars? *[:+?]?=.*|for +\w+ +in\b.*|^)[ \t]*\b` + quoted + `(?:[ \t]*(?:$|[),;\\])|[ \t]+\w)`)
	for _, script := range scripts {
		if path.Ext(script) == ".hcl" {
			if at, ok := l.terragruntInput(script, name); ok {
				add(model.SetByTerragrunt, at, false)
			}
			continue
		}
		text, _ := l.env.Tree.Text(script)
		computes := computedName.Match(text)
		for i, line := range bytes.Split(text, []byte("\n")) {
			if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
				continue
			}
			if match := direct.FindSubmatch(line); match != nil {
				add(model.SetByScript, source.At(script, i+1), isPassedOn(script, string(match[1])))
				break
			}
			if computes && macro.Match(line) {
				add(model.SetByScript, source.At(script, i+1), true)
				break
			}
		}
	}
	return found
}

// isPassedOn reports whether the real value lives outside the repository, as behind a variable or in a copy of a template.
func isPassedOn(script, value string) bool {
	name := strings.ToLower(path.Base(script))
	return strings.Trim(value, ` ="':\`) == "" || strings.ContainsAny(value, "$`") || strings.Contains(value, "((") || strings.Contains(value, "{{") ||
		strings.Contains(name, "example") || strings.Contains(name, "template") || strings.Contains(name, "sample")
}

func (l *loader) terragruntInput(script, name string) (at source.Range, found bool) {
	file, err := module.ParseFile(l.env, script)
	if err != nil || file.Syntax != nil || file.Body.Attributes["inputs"] == nil {
		return at, false
	}
	objects := []hclsyntax.Expression{file.Body.Attributes["inputs"].Expr}
	if merge, ok := objects[0].(*hclsyntax.FunctionCallExpr); ok {
		objects = merge.Args
	}
	for _, object := range objects {
		pairs, _ := hcl.ExprMap(object) // Anything but a literal object has no pairs.
		for _, pair := range pairs {
			if key := pair.Key.Range(); strings.Trim(string(key.SliceBytes(file.Text)), `"`) == name {
				return module.Lines(key), true
			}
		}
	}
	return at, false
}
