package link

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// followVariables resolves each $(NAME) in a container's arguments and variables, as the kubelet does.
func (l *linker) followVariables() {
	for _, pod := range l.offers {
		if pod.kind != podKind {
			continue
		}
		for _, c := range pod.workload.Containers {
			for i, v := range c.Env {
				l.expand(pod, c, v.Value, i)
			}
			for _, arg := range c.Args {
				l.expand(pod, c, arg, len(c.Env))
			}
		}
	}
}

// expand resolves the names in a value that sees the first few of its container's variables.
func (l *linker) expand(pod *offer, c model.Container, value model.Value, visible int) {
	for _, name := range model.VariableReferences(value.Text) {
		link := model.VariableLink{At: value.At, From: *pod.subject(), Name: name, Status: model.StatusFound, ID: c.At.Identity() + "/" + name}
		var names []string
		for _, v := range c.Env {
			names = append(names, v.Name)
		}
		imported, closed := l.imported(pod, c)
		switch i := slices.Index(names, name); {
		case i >= 0 && i < visible, slices.Contains(imported, name):
		case !closed, i == visible: // A variable can extend one that a webhook puts before it.
			link.Status = model.StatusUnknown
		case i >= 0:
			link.Status, link.Later = model.StatusAbsent, c.Env[i].At
		default:
			// In lower case it is a shell's command, such as $(hostname).
			if link.Status = model.StatusAbsent; name != strings.ToLower(name) {
				link.Nearest = model.Misspelling(name, slices.Concat(names, imported))
			}
		}
		l.Variables = append(l.Variables, link)
	}
}

// imported returns the names that envFrom gives a container, and whether those are all.
func (l *linker) imported(pod *offer, c model.Container) (names []string, closed bool) {
	for _, from := range pod.object.Get(c.At.Path...).Get("envFrom").Items() {
		n := need{from: pod.object, kind: "ConfigMap", namespace: pod.namespace, name: from.Get("configMapRef", "name").Text()}
		if n.name == "" {
			n.kind, n.name = "Secret", from.Get("secretRef", "name").Text()
		}
		found := l.find(n)
		if len(found) != 1 || !found[0].closed || found[0].site != l.site {
			return names, false
		}
		for _, key := range found[0].keys {
			names = append(names, from.Get("prefix").Text()+key.Text)
		}
	}
	return names, !l.Fragment
}
