// Package yamldoc parses YAML and JSON into documents that know their lines, within fixed limits.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth is the deepest nesting that is accepted.
	MaxDepth = 200
	// MaxAliasNodes is the number of values that one file's aliases may expand to.
	MaxAliasNodes = 200_000
)

// Doc is one document of a file.
type Doc struct {
	Node *yaml.Node
	// Value holds maps, lists, strings, booleans, int64 and float64, with aliases and merge keys expanded.
	Value any
}

// Error is a file's syntax error. It never quotes the file.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse reads decoded text. It leaves out empty documents, and returns those before an error along with it.
func Parse(text []byte) (docs []Doc, fault *Error) {
	if trimmed := bytes.TrimSpace(text); bytes.HasPrefix(trimmed, []byte("{")) && bytes.HasSuffix(trimmed, []byte("}")) {
		// JSON is YAML but for tabs and escaped slashes.
		text = []byte(strings.NewReplacer("\t", " ", `\\`, `\\`, `\/`, "/").Replace(string(text)))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	c := converter{aliasBudget: MaxAliasNodes}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return docs, syntaxError(err, text)
		}
		if len(document.Content) == 0 {
			continue
		}
		value := c.convert(document.Content[0], 0, false)
		if c.fault != nil {
			return docs, c.fault
		}
		if value != nil {
			docs = append(docs, Doc{Node: document.Content[0], Value: value})
		}
	}
}

var (
	errorLine     = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

func syntaxError(err error, text []byte) *Error {
	fault := &Error{Line: 1, Cause: err.Error()}
	if match := errorLine.FindStringSubmatch(fault.Cause); match != nil {
		fault.Cause = fault.Cause[len(match[0]):]
		if line, err := strconv.Atoi(match[1]); err == nil {
			fault.Line = line
		}
	}
	// For these the library gives the line before the enclosing block, which can be far above the mistake.
	if strings.HasPrefix(fault.Cause, "did not find expected") {
		fault.Line = firstFailingLine(text, fault.Line, fault.Cause)
	}
	// An unquoted password that starts with * reads as an alias, and the library would quote it.
	if match := unknownAnchor.FindStringSubmatch(fault.Cause); match != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+match[1]))
		fault.Line, fault.Cause = bytes.Count(before, []byte("\n"))+1, "an alias names an anchor that is not defined"
	}
	return fault
}

// firstFailingLine bisects for the shortest run of lines that already fails with a cause.
func firstFailingLine(text []byte, from int, cause string) int {
	lines := bytes.SplitAfter(text, []byte("\n"))
	from = min(from, len(lines))
	return min(len(lines), from+sort.Search(len(lines)-from, func(n int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.Join(lines[:from+n], nil)))
		var err error
		for err == nil {
			err = decoder.Decode(new(yaml.Node))
		}
		return strings.HasSuffix(err.Error(), cause)
	}))
}

type converter struct {
	aliasBudget int
	fault       *Error
}

func (c *converter) convert(n *yaml.Node, depth int, aliased bool) any {
	if aliased {
		c.aliasBudget--
	}
	switch {
	case c.fault != nil:
	case depth > MaxDepth && aliased:
		c.fault = &Error{n.Line, "an anchor contains an alias to itself"}
	case depth > MaxDepth:
		c.fault = &Error{n.Line, fmt.Sprintf("it is nested more than %d levels deep", MaxDepth)}
	case c.aliasBudget < 0:
		c.fault = &Error{n.Line, fmt.Sprintf("its aliases expand to more than %d values", MaxAliasNodes)}
	case n.Kind == yaml.AliasNode:
		return c.convert(n.Alias, depth+1, true)
	case n.Kind == yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = c.convert(item, depth+1, aliased)
		}
		return list
	case n.Kind == yaml.MappingNode:
		return c.mapping(n, depth, aliased)
	default:
		return scalar(n)
	}
	return nil
}

func (c *converter) mapping(n *yaml.Node, depth int, aliased bool) map[string]any {
	fields := make(map[string]any, len(n.Content)/2)
	var merged []any
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), c.convert(n.Content[i+1], depth+1, aliased)
		if list, isList := value.([]any); key.Tag == mergeTag && isList {
			merged = append(merged, list...)
		} else if key.Tag == mergeTag {
			merged = append(merged, value)
		} else {
			fields[key.Value] = value
		}
	}
	for _, source := range merged {
		inherited, _ := source.(map[string]any)
		for name, value := range inherited {
			if _, own := fields[name]; !own {
				fields[name] = value
			}
		}
	}
	return fields
}

func scalar(n *yaml.Node) any {
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int":
		if i, err := strconv.ParseInt(n.Value, 0, 64); err == nil {
			return i
		}
	case "!!float":
		if f, err := strconv.ParseFloat(n.Value, 64); err == nil {
			return f
		}
	}
	return n.Value
}
