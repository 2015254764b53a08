package jobspec

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/model"
)

var (
	templateAction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{\{.*?\}\}`) })
	variableSetter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z][A-Z0-9_]*=`) })
)

// envFiles finds the templates that may be meant for the environment: they do not say, and their task has no other
// way to get at them.
func (r *reader) envFiles(g group, n *model.NomadGroup) {
	for _, task := range g.tasks {
		for _, template := range task.all("template") {
			file := template.get("destination")
			if template.get("env").is("true") {
				n.EnvFiles = append(n.EnvFiles, task.label+"/"+file.text)
			}
			if !file.known() || !template.lacks("env") || task.open || !isOutOfReach(task, taskPath(file.text)) {
				continue
			}
			idle := model.IdleTemplate{At: r.site(template.id, template.at), Task: task.label, Destination: file.text}
			idle.Assigns = setsVariables(template.get("data").text) && strings.Contains(path.Base(file.text), "env")
			for _, other := range g.job.all("group", "task") {
				if slices.ContainsFunc(other.all("template"), func(t *block) bool { return t.get("env").is("true") && t.get("destination").is(file.text) }) {
					idle.Twin = other.label
				}
			}
			n.IdleTemplates = append(n.IdleTemplates, idle)
		}
	}
}

// isOutOfReach reports whether nothing in a task names one of its own files, or the folder that holds it.
func isOutOfReach(task *block, file string) bool {
	folder, _, _ := strings.Cut(file, "/")
	mentions := 0
	eachText(task, func(_ *block, v value) {
		text := taskFolders.Replace(v.text)
		mentions += strings.Count(text, path.Base(file))
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n=:\"';", r) }) {
			if word = strings.Trim(word, "./"); word != file && covers(word, file) {
				mentions++
			}
		}
	})
	config := task.first("config")
	return (folder == "local" || folder == "secrets") && mentions == 1 && config != nil && !config.open &&
		!slices.ContainsFunc(slices.Concat(mountSources(config), config.get("args").elements(), config.get("command").elements()), func(v value) bool {
			return strings.Contains(v.text, model.UnknownText)
		})
}

// setsVariables reports whether a template has nothing but KEY=value lines.
func setsVariables(data string) bool {
	found := false
	for line := range strings.Lines(templateAction().ReplaceAllString(data, "")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			if found = variableSetter().MatchString(line); !found {
				return false
			}
		}
	}
	return found
}
