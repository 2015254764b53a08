package discover

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/load/terraform/module"
	"github.com/planreview/planreview/internal/source"
)

var (
	scriptEndings = []string{"", ".mk", ".sh", ".bash", ".ps1", ".yml", ".yaml", ".env", ".envrc", ".just", ".toml", ".groovy"}
	setterMarks   = [][]byte{[]byte("TF_VAR_"), []byte("-var "), []byte("-var=")}
)

func isScript(name string) bool {
	base := path.Base(name)
	return (slices.Contains(scriptEndings, path.Ext(base)) || strings.Contains(base, ".env") || strings.HasPrefix(base, "env.")) &&
		(!Ignored(name) || strings.HasPrefix(name, ".github/"))
}

// findScripts lists the files that set Terraform variables for any root.
func (t *terraformFinder) findScripts() []string {
	files := t.env.Tree.Find(".", isScript)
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

var outputRead = regexp.MustCompile(`\.outputs\.([\w-]+)|(?i:terraform|tofu|terragrunt|\btf[)}]).* output +(?:-[\w=./-]+ +)*([A-Za-z_][\w-]*)`)

func (t *terraformFinder) findOutputReads() map[string][]source.Range {
	files := t.env.Tree.Find(".", func(name string) bool {
		return isScript(name) || (module.IsSourceFile(name) || path.Ext(name) == ".hcl") && !Ignored(name)
	})
	t.env.Tree.Prefetch(files)
	reads := map[string][]source.Range{}
	for _, file := range files {
		text, _ := t.env.Tree.Text(file)
		number := 0
		for line := range bytes.Lines(text) {
			if number++; !bytes.Contains(line, []byte("output")) || bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) || bytes.Contains(line, []byte("${{")) {
				continue
			}
			for _, match := range outputRead.FindAllSubmatch(line, -1) {
				name := string(match[1]) + string(match[2])
				reads[name] = append(reads[name], source.At(file, number))
			}
		}
	}
	return reads
}
