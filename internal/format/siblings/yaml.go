package siblings

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
)

// Fields that a source's repository stands under, by what the source asks of it.
const (
	chartRepository = "chart repoURL"
	gitRepository   = "git repoURL"
)

func (s *sheet) readYAML(env format.Env, text []byte) {
	var docs []yamldoc.Doc
	if bytes.Contains(text, []byte("{{")) {
		docs, _ = yamldoc.Parse([]byte(withoutActions(string(text))))
	} else {
		docs, _ = env.YAML(s.file)
	}
	for _, doc := range docs {
		top := doc.In(s.file)
		if kind := top.Get("kind").Text(); kind != "Secret" && kind != "CustomResourceDefinition" && !top.Get("sops").Exists() {
			yamlWalk{sheet: s, kind: kind}.node(doc.Node, nil)
		}
	}
}

// withoutActions makes YAML of a Go template, and keeps its lines. An action is unknown text, or nothing on a line of its own.
func withoutActions(text string) string {
	var b strings.Builder
	for {
		before, rest, opens := strings.Cut(text, "{{")
		action, after, closes := strings.Cut(rest, "}}")
		if !opens || !closes {
			b.WriteString(text)
			break
		}
		b.WriteString(before + model.UnknownText + strings.Repeat("\n", strings.Count(action, "\n")))
		text = after
	}
	lines := strings.Split(b.String(), "\n")
	for i, line := range lines {
		if strings.TrimSpace(strings.ReplaceAll(line, model.UnknownText, "")) == "" {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// yamlWalk follows no alias, so it takes as long as the text is.
type yamlWalk struct {
	*sheet
	kind string
	// offset is the line above a document that lies within a text.
	offset int
}

func (w yamlWalk) node(n *yaml.Node, steps []string) {
	switch {
	case len(steps) > maxDepth:
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			w.node(item, steps)
		}
	case n.Kind == yaml.MappingNode:
		w.mapping(n, steps)
	case n.Kind != yaml.ScalarNode || n.ShortTag() == "!!null" || len(steps) == 0:
	case n.Style&yaml.LiteralStyle != 0:
		w.block(n, steps)
	default:
		w.add(w.kind, steps, w.offset+n.Line, strings.TrimSpace(n.Value))
	}
}

func (w yamlWalk) mapping(n *yaml.Node, steps []string) {
	fields := yamldoc.Cursor{Node: n}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i].Value
		switch {
		case key == "value" && fields.Get("name").Text() != "":
			key = fields.Get("name").Text()
		case key == "value" && fields.Get("op").Exists():
			w.node(n.Content[i+1], slices.Concat(steps, strings.Split(fields.Get("path").Text(), "/")))
			continue
		case key == "repoURL" && fields.Get("chart").Exists():
			key = chartRepository
		case key == "repoURL" && fields.Get("path").Exists():
			key = gitRepository
		}
		w.node(n.Content[i+1], append(steps, key))
	}
}

func (w yamlWalk) block(n *yaml.Node, steps []string) {
	w.offset += n.Line
	if field := steps[len(steps)-1]; field == "values" || field == "patch" || source.IsYAML(field) {
		docs, _ := yamldoc.Parse([]byte(n.Value))
		for _, doc := range docs {
			if doc.In("").Get("kind").Text() != "Secret" {
				w.node(doc.Node, steps)
			}
		}
		return
	}
	w.addLines(w.kind, steps, w.offset+1, n.Value)
}
