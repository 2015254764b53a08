// Package unread names the infrastructure that no format reads, so that it cannot pass for application code.
package unread

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// file is a changed file, as the head has it, or else the base.
type file struct {
	*format.Side
	name, base, ext string
	text            func() []byte
}

func (f file) isData() bool { return source.IsYAML(f.name) || f.ext == ".json" }

func (f file) holds(marks ...string) bool {
	return !slices.ContainsFunc(marks, func(mark string) bool { return !bytes.Contains(f.text(), []byte(mark)) })
}

func (f file) endsIn(endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(f.name, ending) })
}

// liesUnder reports whether a folder above the file holds a file of some name.
func (f file) liesUnder(name string) bool {
	return slices.ContainsFunc(layout.Above(f.name), func(dir string) bool { return f.Tree.IsFile(path.Join(dir, name)) })
}

var (
	apiVersionLine = regexp.MustCompile(`(?m)^[ \t{]*"?apiVersion"? *: *["']?([\w./-]*)`)
	kindLine       = regexp.MustCompile(`(?m)(^|[,{])[ \t]*"?kind"? *:`)
	cloudFormation = regexp.MustCompile(`AWSTemplateFormatVersion|"?Type"? *: *["']?AWS::\w+::`)
	servicesLine   = regexp.MustCompile(`(?m)^(services|include):`)
	templateEnds   = []string{".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".tftpl", ".gotmpl", ".template", ".envsubst", ".erb", ".in", ".mustache", ".hbs"}
)

// isManifest is false for a file that only configures a tool in Kubernetes' style.
func (f file) isManifest() bool {
	return kindLine.Match(f.text()) && slices.ContainsFunc(apiVersionLine.FindAllSubmatch(f.text(), -1), func(match [][]byte) bool {
		group, _, _ := strings.Cut(string(match[1]), "/")
		return !model.IsToolGroup(group)
	})
}

// kinds are tried in order.
var kinds = []struct {
	code   model.GapCode
	reason string
	is     func(file) bool
}{
	{model.Unsupported, "jsonnet is not read", func(f file) bool { return f.endsIn(".jsonnet", ".libsonnet") }},
	{model.Unsupported, "CUE is not read", func(f file) bool { return f.ext == ".cue" }},
	{model.Unsupported, "Azure's templates are not read", func(f file) bool {
		return f.endsIn(".bicep", ".bicepparam") || f.ext == ".json" && f.holds("schema.management.azure.com", "deployment")
	}},
	{model.Unsupported, "Pulumi is not read", func(f file) bool { return strings.HasPrefix(f.base, "Pulumi.") && f.isData() }},
	{model.Unsupported, "CloudFormation is not read", func(f file) bool {
		return (f.isData() || f.ext == ".template") && f.holds("Resources") && cloudFormation.Match(f.text())
	}},
	{model.Unsupported, "the Serverless Framework is not read", func(f file) bool { return strings.HasPrefix(f.base, "serverless.") && source.IsYAML(f.name) }},
	{model.Unsupported, "Compose is not read", func(f file) bool {
		return source.IsYAML(f.name) && (layout.HasWord(f.base, "compose") || f.holds("\n    image: ") && !strings.HasPrefix(f.base, ".")) &&
			servicesLine.Match(f.text()) && !layout.HasFolder(f.name, ".devcontainer")
	}},
	{model.Unsupported, "a task definition in JSON is not read, unless Terraform does", func(f file) bool {
		return strings.Contains(f.base, ".json") && f.holds(`"containerDefinitions"`)
	}},
	{model.Unsupported, "a Nomad job in JSON is not read", func(f file) bool { return f.ext == ".json" && f.holds(`"TaskGroups"`) }},
	{model.Unnamed, "no root is known to use this lock file", func(f file) bool { return f.base == ".terraform.lock.hcl" }},
	{model.Unnamed, "no helmfile with releases is known to read this", func(f file) bool { return layout.HasWord(f.name, "helmfile") && (f.isData() || f.ext == ".gotmpl") }},
	{model.Unsupported, "Terragrunt's JSON form is not read", func(f file) bool { return f.base == "terragrunt.hcl.json" }},
	{model.Unnamed, "no Terragrunt unit is known to read this file", func(f file) bool {
		return f.ext == ".hcl" && f.base[0] != '.' && len(f.Tree.Find(path.Dir(f.name), func(name string) bool { return strings.HasPrefix(path.Base(name), "terragrunt.") })) > 0
	}},
	{model.Unsupported, "Terraform's stacks and backend settings are not read", func(f file) bool {
		return f.endsIn(".tfbackend", ".tfstack.hcl", ".tfcomponent.hcl", ".tfdeploy.hcl")
	}},
	{model.Unnamed, "no root is known to get these variables", func(f file) bool { return f.endsIn(".tfvars", ".tfvars.json") }},
	{model.Unsupported, "OpenTofu reads its .tofu twin instead, and so does the review", func(f file) bool {
		return f.ext == ".tf" && f.Tree.IsFile(strings.TrimSuffix(f.name, ".tf")+".tofu")
	}},
	{model.Unnamed, "no root or module reads this file", func(f file) bool { return f.endsIn(".tf", ".tofu", ".tf.json", ".tofu.json") && f.base[0] != '.' }},
	{model.Unnamed, "no overlay or deployer is known to build this kustomization", func(f file) bool {
		return strings.HasPrefix(strings.ToLower(f.base), "kustomization") && (f.isData() || f.ext == "")
	}},
	{model.Unnamed, "nothing here is known to install this chart", func(f file) bool {
		return f.base == "Chart.yaml" || layout.HasFolder(f.name, "templates") && f.ext != ".md" && f.ext != ".txt" && f.liesUnder("Chart.yaml")
	}},
	{model.Unrendered, "it is a template of manifests, and nothing that renders it is known", func(f file) bool { return f.endsIn(templateEnds...) && f.isManifest() }},
	{model.Unnamed, "no overlay or deployer is known to use this manifest", func(f file) bool { return f.isData() && f.isManifest() }},
	{model.Unnamed, "no release is known to get these values", func(f file) bool {
		return (source.IsYAML(f.name) || f.ext == ".gotmpl") && f.base[0] != '.' &&
			(layout.HasWord(f.name, "values") || !layout.IsTest(f.name) && slices.ContainsFunc(layout.Above(f.name), func(dir string) bool {
				return dir != "." && f.Tree.IsFile(path.Join(dir, "Chart.yaml"))
			}))
	}},
	{model.Unnamed, "no job is known to get these variables", func(f file) bool {
		return f.ext == ".hcl" && layout.HasWord(f.name, "nomad", "nomadvars") && layout.HasWord(f.name, "vars", "variables", "nomadvars")
	}},
}

// Explain returns the gap of a changed file that no unit reads. For one that is no infrastructure it is false,
// and the gap has at most a reason.
func Explain(r *format.Run, name string) (model.Gap, bool) {
	if include := r.Settings.Include; r.Settings.Exclude.Cover(name) || len(include) > 0 && !include.Cover(name) {
		return model.Gap{Reason: "the settings leave it out"}, false
	}
	side := r.Head
	if !side.Tree.IsFile(name) && !side.Tree.IsSubmodule(name) {
		side = r.Base
	}
	if layout.Ignored(name) || isCopy(name) {
		return model.Gap{}, false
	}
	if side.Tree.IsSubmodule(name) {
		if !usesFolder(side, name) {
			return model.Gap{}, false
		}
		return model.Gap{Code: model.Unreadable, Reason: "the submodule moves to another commit, whose files are not read"}, true
	}
	f := file{side, name, path.Base(name), path.Ext(name), sync.OnceValue(func() []byte {
		text, _ := side.Tree.Text(name) // What cannot be read goes by its name alone.
		return text
	})}
	for _, kind := range kinds {
		if kind.is(f) {
			return model.Gap{Code: kind.code, Reason: kind.reason}, true
		}
	}
	return model.Gap{}, false
}

// isCopy finds a file that is only there to be copied and filled in.
func isCopy(name string) bool { return layout.HasWord(path.Base(name), "example", "sample") }

// usesFolder reports whether a kustomization, a chart, a deployer or Terraform code may name a path in a folder.
func usesFolder(s *format.Side, dir string) bool {
	word := regexp.MustCompile(`[\s"'/]` + regexp.QuoteMeta(path.Base(dir)) + `(?m:[/"']|$)`)
	files := s.Tree.Find(".", func(name string) bool { return path.Ext(name) == ".tf" || path.Ext(name) == ".tofu" })
	s.Tree.Prefetch(files)
	return slices.ContainsFunc(slices.Concat(s.YAMLFiles(), files), func(name string) bool {
		text, _ := s.Tree.Text(name)
		isInfrastructure := !source.IsYAML(name) || bytes.Contains(text, []byte("apiVersion")) || strings.HasPrefix(path.Base(name), "kustomization.")
		return isInfrastructure && word.Match(text)
	})
}
