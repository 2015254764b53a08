package embedded

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// text is a string that may be a file or a script.
type text struct {
	at model.Site
	// id pairs it with itself across the change.
	id string
	// name is that of the file, where one is given, or else of the field.
	name    string
	content string
	// isCommand is set for what a shell is given with -c.
	isCommand bool
}

// gather returns the texts within a value.
func gather(top model.Node) []text {
	var texts []text
	taken := map[string]bool{}
	take := func(n model.Node, name string, isCommand bool) {
		content, _ := n.Value.(string)
		if (isCommand || mayBeFile(name, content)) && !taken[n.At.Path.Pointer()] {
			taken[n.At.Path.Pointer()] = true
			texts = append(texts, text{at: n.At, id: n.At.Identity(), name: name, content: content, isCommand: isCommand})
		}
	}
	top.Walk(func(n model.Node) bool {
		switch value := n.Value.(type) {
		case string:
			take(n, n.FieldName(), false)
		case map[string]any:
			if script, ok := commandOf(n, value); ok {
				take(script, "sh -c", true)
			}
			if name := cmp.Or(value["destination"], value["path"], value["filename"]); name != nil {
				for _, content := range n.Pick("data", "content", "contents") {
					take(content, path.Base(model.Node{Value: name}.Text()), false)
				}
			}
		}
		return true
	})
	return texts
}

func mayBeFile(name, content string) bool {
	content = strings.TrimSpace(content)
	return content != "" && (strings.Contains(content, "\n") || content[0] == '{' || content[0] == '<' || strings.Contains(name, "snippet"))
}

// commandOf returns the script that a container, probe or hook hands to a shell.
func commandOf(n model.Node, fields map[string]any) (model.Node, bool) {
	var argv []model.Node
	for _, name := range []string{"entrypoint", "entryPoint", "command", "args"} {
		switch fields[name].(type) {
		case string:
			argv = append(argv, n.Get(name))
		case []any:
			argv = append(argv, n.Get(name).Items()...)
		}
	}
	shell := slices.IndexFunc(argv, func(arg model.Node) bool { return isShell(arg.Text()) })
	takesCommand := false
	for i := shell + 1; shell >= 0 && i < len(argv); i++ {
		switch arg := argv[i].Text(); {
		case !strings.HasPrefix(arg, "-") || strings.ContainsAny(arg, " \n"):
			return argv[i], takesCommand
		case !strings.HasPrefix(arg, "--"):
			takesCommand = takesCommand || strings.Contains(arg, "c")
			i += strings.Count(arg, "o") // As in -o pipefail.
		}
	}
	return model.Node{}, false
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "dash"}, path.Base(program)) && !strings.ContainsAny(program, " \n")
}

// inner returns the texts within a YAML file. They lie somewhere on its lines.
func (p *parsed) inner() []text {
	if p == nil || !p.isWhole() || p.directives != "" {
		return nil
	}
	var texts []text
	for _, document := range p.documents {
		fields, _ := document.(map[string]any)
		for _, t := range gather((&model.Object{ID: p.id, Body: fields}).Root()) {
			t.at = p.at
			texts = append(texts, t)
		}
	}
	return texts
}
