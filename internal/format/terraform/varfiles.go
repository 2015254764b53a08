package terraform

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// varFile is a script's mention of .tfvars files.
type varFile struct {
	script string
	// pattern is the path, with a star for each of the script's variables.
	pattern string
	// chdir is the folder that the command spells out, and within the one that the script last went to. Either may be "".
	chdir, within string
	// shared is set for a fixed path that is passed beside another.
	shared bool
}

var (
	varFileMarks   = [][]byte{[]byte("var-file"), []byte("var_file")}
	scriptVariable = regexp.MustCompile(`\$\{\{.*?\}\}|\{\{.*?\}\}|\$+\([^()]*\)|\$+\{[^{}]*\}|\$+[\w@*]+`)
	valuesPath     = regexp.MustCompile(`[\w*./-]+\.tfvars(?:\.json)?\b`)
	chdirFlag      = regexp.MustCompile(`-chdir=["']?([\w./-]+)(?:["'\s]|$)`)
	workingFolder  = regexp.MustCompile(`(?:working[-_]dir(?:ectory)?: *|\bcd +)["']?([\w./*-]+)`)
)

func (x *index) findVarFiles() []varFile {
	var found []varFile
	for _, script := range x.findScripts(varFileMarks) {
		text, _ := x.Tree.Text(script)
		if strings.HasPrefix(path.Base(script), "atlantis.y") {
			found = append(found, x.atlantisFiles(script)...)
			continue
		}
		within := ""
		for command := range strings.Lines(string(bytes.ReplaceAll(text, []byte("\\\n"), nil))) {
			if strings.HasPrefix(strings.TrimSpace(command), "#") || !strings.Contains(command, ".tfvars") && !strings.Contains(command, "working") && !strings.Contains(command, "cd ") {
				continue
			}
			command = scriptVariable.ReplaceAllString(command, "*")
			if match := workingFolder.FindStringSubmatch(command); match != nil {
				within = path.Clean(match[1])
			}
			found = append(found, passedIn(varFile{script: script, within: within}, command)...)
		}
	}
	return found
}

func passedIn(v varFile, command string) []varFile {
	if match := chdirFlag.FindStringSubmatch(command); match != nil {
		v.chdir = path.Clean(match[1])
	}
	var found []varFile
	paths := valuesPath.FindAllStringIndex(command, -1)
	for i, at := range paths {
		if v.pattern = command[at[0]:at[1]]; !strings.Contains(command[max(0, at[0]-len(`-backend-config="`)):at[0]], "backend-config") {
			v.shared = i < len(paths)-1 && !strings.Contains(v.pattern[1:], "*")
			found = append(found, v)
		}
	}
	return found
}

// atlantisFiles reads the files that each project's workflow passes when it plans.
func (x *index) atlantisFiles(name string) []varFile {
	var found []varFile
	docs, _ := x.YAML(name) // What does not parse passes nothing.
	for _, doc := range docs {
		settings := model.Node{Value: doc.Value}
		for _, project := range settings.Get("projects").Items() {
			var words []string
			settings.Get("workflows", cmp.Or(project.Get("workflow").Text(), "default"), "plan").Walk(func(n model.Node) bool {
				words = append(words, n.Text())
				return true
			})
			command := strings.NewReplacer("${WORKSPACE}", project.Get("workspace").Text(), "$WORKSPACE", project.Get("workspace").Text()).Replace(strings.Join(words, " "))
			found = append(found, passedIn(varFile{script: name, chdir: path.Clean(project.Get("dir").Text())}, scriptVariable.ReplaceAllString(command, "*"))...)
		}
	}
	return found
}

// matches reports whether the path can name a file when Terraform runs in a folder.
func (v varFile) matches(dir, file string) bool {
	patterns := []string{path.Join(dir, v.pattern)}
	if rest, ok := strings.CutPrefix(v.pattern, "*/"); ok && strings.Contains(rest, "/") {
		// A variable at the start stands for the working folder, or the repository's.
		patterns = []string{path.Clean(rest), path.Join(path.Dir(v.script), rest)}
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, file) // A bad pattern matches nothing.
		return matched
	})
}

// folder returns the module in which the script says that the command runs, or "".
func (x *index) folder(v varFile) string {
	for _, dir := range []string{path.Join(v.within, v.chdir), v.chdir} {
		for _, meant := range []string{path.Join(path.Dir(v.script), dir), dir} {
			if dir != "" && x.graph().folders[meant] != nil {
				return meant
			}
		}
	}
	return ""
}
