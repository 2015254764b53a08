package embedded

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/planreview/planreview/internal/yamldoc"
)

// The errors of these parsers quote the text, so each is put into words of our own.

func parseYAML(content string) outcome {
	docs, fault := yamldoc.Parse([]byte(content))
	if fault != nil {
		out := failure(fault.Line, fault.Cause)
		// A program may join several files before it parses them, which lets them share anchors.
		out.problems[0].tolerated = strings.Contains(content, "<<: *") || strings.Contains(content, ": *")
		return out
	}
	var out outcome
	for _, doc := range docs {
		out.documents = append(out.documents, doc.Value)
		out.findRepeats(doc.Node, "", func(_, _, _ *yaml.Node) bool { return false })
	}
	return out
}

// findRepeats adds the keys that a mapping has twice. yamldoc has bounded the depth, and aliases are not followed.
func (o *outcome) findRepeats(n *yaml.Node, scope string, harmless func(key, first, second *yaml.Node) bool) {
	if n.Kind != yaml.MappingNode {
		for _, item := range n.Content {
			o.findRepeats(item, scope, harmless)
		}
		return
	}
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if first, repeated := seen[key.Value]; !repeated {
			seen[key.Value] = i
		} else if key.Kind == yaml.ScalarNode && key.Value != "<<" && !harmless(key, n.Content[first+1], value) {
			o.add(problem{line: key.Line, repeats: "key", first: n.Content[first].Line, name: key.Value, scope: scope})
		}
		o.findRepeats(value, scope+"/"+key.Value, harmless)
	}
}

var jsonComment = lazy(`(?m)(^|\s)(//|/\*|#)`)

func parseJSON(content string) outcome {
	for decoder := json.NewDecoder(strings.NewReader(content)); ; {
		err := decoder.Decode(new(json.RawMessage))
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			continue
		}
		out := failure(lineAt(content, len(strings.TrimRight(content, " \n"))), "a bracket or quote is never closed")
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			out = failure(lineAt(content, int(syntax.Offset)-1), "a comma, quote or bracket is missing or out of place")
		}
		out.problems[0].tolerated = jsonComment().MatchString(content)
		return out
	}
	var out outcome
	docs, _ := yamldoc.Parse([]byte(content)) // It only finds the lines of keys.
	for _, doc := range docs {
		// JSON allows repeats, and people use them for comments.
		out.findRepeats(doc.Node, "", func(key, first, second *yaml.Node) bool {
			return strings.Trim(key.Value, "/#_") == "" || strings.Contains(strings.ToLower(key.Value), "comment") || first.Kind == yaml.ScalarNode && first.Value == second.Value
		})
	}
	return out
}

func parseTOML(content string) outcome {
	_, err := toml.Decode(content, new(map[string]any))
	syntax, ok := errors.AsType[toml.ParseError](err)
	switch {
	case !ok:
		return outcome{}
	case strings.Contains(syntax.Message, "escape"):
		return failure(syntax.Position.Line, "a string in double quotes has a backslash that escapes nothing")
	case strings.Contains(syntax.Message, "already"):
		return failure(syntax.Position.Line, "a key or table is defined twice")
	default:
		return failure(syntax.Position.Line, "a key, value or table is malformed")
	}
}

func parseXML(content string) outcome {
	var out outcome
	if strings.Contains(content, "<!ENTITY") {
		return out // The decoder reads no definitions.
	}
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		token, err := decoder.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return failure(syntax.Line, "a tag is malformed or never closed, or an `&` or `<` is not escaped")
		} else if err != nil {
			return out
		}
		element, _ := token.(xml.StartElement)
		line, _ := decoder.InputPos()
		seen := map[xml.Name]bool{}
		for _, attribute := range element.Attr {
			if seen[attribute.Name] {
				out.add(problem{line: line, repeats: "attribute", first: line, name: attribute.Name.Local, scope: element.Name.Local})
			}
			seen[attribute.Name] = true
		}
	}
}
