package discover

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/load/terraform"
	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/model"
)

// terraformFinder finds roots and published modules. Inner modules belong to the targets that call them.
type terraformFinder struct {
	*Index
	graph   func() *moduleGraph
	scripts func() []string
}

func newTerraform(x *Index) *terraformFinder {
	t := &terraformFinder{Index: x, graph: sync.OnceValue(func() *moduleGraph { return scanModules(x.env) })}
	t.scripts = sync.OnceValue(t.findScripts)
	return t
}

func (t *terraformFinder) reach(files []string) []model.TargetRef {
	var dirs []string
	for _, file := range files {
		dirs = append(dirs, t.Settings.Discovery.RootsUsing(file)...)
		switch {
		case Ignored(file):
		case module.IsSourceFile(file):
			dirs = append(dirs, path.Dir(file))
		case module.IsValuesFile(file):
			dirs = append(dirs, t.owner(file))
		case !slices.Contains(neverRead, path.Ext(file)):
			dirs = append(dirs, t.graph().readers(file)...)
		}
	}
	var refs []model.TargetRef
	for seen := map[string]bool{"": true}; len(dirs) > 0; dirs = dirs[1:] {
		if dir := dirs[0]; !seen[dir] {
			seen[dir], dirs = true, append(dirs, t.graph().callers[dir]...)
			if t.role(dir) != "" {
				refs = append(refs, model.TargetRef{Path: dir, Kind: model.TerraformRoot})
			}
		}
	}
	return refs
}

// neverRead are the endings of files that a module at most uploads, which spares most changes the scan.
var neverRead = []string{".md", ".go", ".ts", ".tsx", ".java", ".rs", ".png", ".svg", ".jpg", ".lock", ".sum", ".mod"}

func (t *terraformFinder) has(ref model.TargetRef) bool {
	return ref.Kind == model.TerraformRoot && t.role(ref.Path) != ""
}

// owner returns the nearest module above a file, or "".
func (t *terraformFinder) owner(file string) string {
	for _, dir := range ancestors(file) {
		if t.graph().folders[dir] != nil {
			return dir
		}
	}
	return ""
}

func hasFolder(dir string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool { return slices.Contains(names, folder) })
}

func isExample(dir string) bool {
	return hasFolder(dir, "examples", "example", "fixtures", "tests", "wrappers") || path.Dir(dir) == "test"
}

// role returns "" for a folder that is no target.
func (t *terraformFinder) role(dir string) model.ModuleRole {
	g := t.graph()
	folder, callers := g.folders[dir], g.callers[dir]
	files := t.env.Tree.List(dir)
	hasReadme := slices.ContainsFunc(files, func(name string) bool { return strings.EqualFold(path.Base(name), "README.md") })
	switch {
	case folder == nil:
		return ""
	case t.Settings.Discovery.Roots.Name(dir), t.Settings.Discovery.VarFiles[dir] != nil:
		return model.RootModule
	case t.Settings.Discovery.PublishedModules.Name(dir):
		return model.PublishedModule
	case isExample(dir) && len(callers) > 0:
		return ""
	case isExample(dir):
		return model.ExampleModule
	case folder.backend:
		return model.RootModule
	case slices.ContainsFunc(callers, isExample):
		return model.PublishedModule
	case len(callers) > 0:
		// The registry offers the folders below modules/ that have a README, and counts the rest as internal.
		if hasReadme && path.Dir(dir) == "modules" && t.role(".") == model.PublishedModule {
			return model.PublishedModule
		}
		return t.roleInCycle(dir)
	case folder.provider || slices.ContainsFunc(files, module.IsValuesFile) || t.env.Tree.IsFile(path.Join(dir, "terragrunt.hcl")):
		return model.RootModule
	case hasFolder(dir, "modules") && len(t.terragruntUsers(dir)) == 0, dir == "." && hasReadme && len(t.runners(dir)) == 0:
		return model.PublishedModule
	default:
		return model.RootModule
	}
}

// roleInCycle makes a target of a module whose callers are all called by it in turn, since nothing else would load it.
func (t *terraformFinder) roleInCycle(dir string) model.ModuleRole {
	above := []string{dir}
	for i := 0; i < len(above); i++ {
		callers := t.graph().callers[above[i]]
		if len(callers) == 0 || t.graph().folders[above[i]].backend {
			return ""
		}
		for _, caller := range callers {
			if !slices.Contains(above, caller) {
				above = append(above, caller)
			}
		}
	}
	return model.RootModule
}

// Terraform returns what the repository says about a Terraform target.
func (x *Index) Terraform(dir string) terraform.Surroundings {
	t := x.terraform
	around := terraform.Surroundings{Role: t.role(dir), Scripts: func() []string { return nil }}
	if around.Role != model.PublishedModule {
		around.ValuesFiles = x.env.Tree.Find(dir, func(name string) bool {
			return module.IsValuesFile(name) && !Ignored(name) && t.owner(name) == dir && isExample(path.Dir(name)) == isExample(dir)
		})
		if around.ValueSets = x.Settings.Discovery.VarFiles[dir]; around.ValueSets != nil {
			named := slices.DeleteFunc(slices.Concat(around.ValueSets...), func(name string) bool { return !x.env.Tree.IsFile(name) })
			automatic := slices.DeleteFunc(around.ValuesFiles, func(name string) bool { return !terraform.LoadsByItself(dir, name) })
			around.ValuesFiles = slices.Compact(slices.Sorted(slices.Values(append(named, automatic...))))
		}
		around.Scripts = sync.OnceValue(func() []string { return slices.Concat(t.runners(dir), t.terragruntUsers(dir)) })
	}
	return around
}

var (
	scriptEndings = []string{"", ".mk", ".sh", ".bash", ".ps1", ".yml", ".yaml", ".env", ".envrc", ".just", ".toml", ".groovy"}
	setterMarks   = [][]byte{[]byte("TF_VAR_"), []byte("-var "), []byte("-var=")}
)

// findScripts lists the files that set Terraform variables for any root.
func (t *terraformFinder) findScripts() []string {
	files := t.env.Tree.Find(".", func(name string) bool {
		base := path.Base(name)
		return (slices.Contains(scriptEndings, path.Ext(base)) || strings.Contains(base, ".env") || strings.HasPrefix(base, "env.")) &&
			(!Ignored(name) || strings.HasPrefix(name, ".github/"))
	})
	t.env.Tree.Prefetch(files)
	return slices.DeleteFunc(files, func(name string) bool {
		text, _ := t.env.Tree.Text(name)
		return !slices.ContainsFunc(setterMarks, func(mark []byte) bool { return bytes.Contains(text, mark) })
	})
}

// runners returns the scripts that lie in a root or above it, or that name it.
func (t *terraformFinder) runners(dir string) []string {
	return slices.DeleteFunc(slices.Clone(t.scripts()), func(script string) bool {
		owner := t.owner(script)
		if owner == dir {
			return false
		}
		text, _ := t.env.Tree.Text(script)
		names := func(other string) bool { return other != "." && bytes.Contains(text, []byte(other)) }
		if names(dir) || owner != "" && owner != "." {
			return !names(dir)
		}
		// One that names no root at all may run any of them.
		for other := range t.graph().folders {
			if strings.Contains(other, "/") && names(other) {
				return true
			}
		}
		return false
	})
}

// terragruntUsers returns the Terragrunt files that run a folder, with the files above them that they may include.
func (t *terraformFinder) terragruntUsers(dir string) []string {
	var users []string
	for _, file := range t.graph().terragrunt[dir] {
		for _, above := range ancestors(file) {
			users = append(users, slices.DeleteFunc(t.env.Tree.List(above), func(name string) bool {
				return path.Ext(name) != ".hcl" || strings.HasPrefix(path.Base(name), ".")
			})...)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// HasTerraform reports whether the tree holds any Terraform source.
func (x *Index) HasTerraform() bool { return len(x.env.Tree.Find(".", module.IsSourceFile)) > 0 }

var jobEndings = []string{".hcl", ".nomad", ".job", ".j2", ".tpl", ".tftpl"}

// Spelling returns the YAML files and Nomad jobs that hold one of some port numbers.
// It adds the files of Terraform when it is asked to, or when Terraform runs Nomad jobs here.
func (x *Index) Spelling(ports []int, withTerraform bool) []string {
	withTerraform = withTerraform || x.terraform.graph().runsJobs
	files := x.env.Tree.Find(".", func(name string) bool {
		ext := path.Ext(name)
		switch {
		case Ignored(name):
			return false
		case module.IsSourceFile(name), module.IsValuesFile(name):
			return withTerraform
		case isYAML(name), slices.Contains(jobEndings, ext):
			return withTerraform || len(x.terraform.graph().readers(name)) == 0
		default:
			return withTerraform && ext == ".json" && x.terraform.owner(name) != ""
		}
	})
	x.env.Tree.Prefetch(files)
	return slices.DeleteFunc(files, func(name string) bool {
		text, _ := x.env.Tree.Text(name)
		return !slices.ContainsFunc(ports, func(port int) bool { return holdsNumber(text, []byte(strconv.Itoa(port))) })
	})
}

func holdsNumber(text, digits []byte) bool {
	for start := 0; ; {
		i := bytes.Index(text[start:], digits)
		if i < 0 {
			return false
		}
		i, start = start+i, start+i+len(digits)
		if (i == 0 || !isWordByte(text[i-1])) && (start == len(text) || !isWordByte(text[start])) {
			return true
		}
	}
}
