package deploy

import (
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// shellNames returns the variables that an object writes as $NAME or $${NAME}, which Flux leaves to the process.
// One is false when the object also hands it to the process under that name, as NAME: ${NAME} does.
func shellNames(o *model.Object) map[string]bool {
	names, handed := map[string]bool{}, []string{}
	o.Root().Walk(func(n model.Node) bool {
		if name := n.Get("name").Text(); strings.Contains(n.Get("value").Text(), "${"+name+"}") {
			handed = append(handed, name)
		}
		if !strings.Contains(n.Text(), "$") {
			return true
		}
		if strings.Contains(n.Text(), "${"+n.FieldName()+"}") {
			handed = append(handed, n.FieldName())
		}
		parts := strings.Split(strings.ReplaceAll(n.Text(), "$${", "$"), "$")
		for i, rest := range parts[1:] {
			if name := leadingName(rest); name != "" {
				names[name] = true
			} else if name := leadingName(strings.TrimPrefix(rest, "{")); strings.HasSuffix(strings.TrimRight(parts[i], `"'`), name+"=") {
				handed = append(handed, name)
			}
		}
		return true
	})
	for _, name := range handed {
		names[name] = false
	}
	return names
}

func leadingName(text string) string {
	return text[:strings.IndexFunc(text+" ", func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})]
}
