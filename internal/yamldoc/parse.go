// Package yamldoc parses YAML and JSON into documents that know their lines, within fixed limits.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth is the deepest nesting that is accepted.
	MaxDepth = 200
	// MaxAliasNodes is the number of values that one file's aliases may expand to.
	MaxAliasNodes = 200_000
	// MaxValues is the number of values that one file may hold. Each takes hundreds of bytes once it is parsed.
	MaxValues = 1_000_000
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

// ErrTooMany is the fault of a text that may be valid, but is more than is read.
var ErrTooMany = &Error{1, fmt.Sprintf("it holds more than %d values", MaxValues)}

// Parse reads decoded text. It leaves out empty documents, and returns those before an error along with it.
func Parse(text []byte) (docs []Doc, fault *Error) {
	// Lines and commas bound the values from above, without the memory that counting them would take.
	if bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > MaxValues {
		return nil, ErrTooMany
	}
	if trimmed := bytes.TrimSpace(text); bytes.HasPrefix(trimmed, []byte("{")) && bytes.HasSuffix(trimmed, []byte("}")) || bytes.HasPrefix(trimmed, []byte("[")) && json.Valid(trimmed) {
		text = asYAML(separated(text))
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

// surrogates finds a character that is escaped as two, and the escaped backslashes that could seem to start one.
var surrogates = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
})

// asYAML rewrites what JSON has and YAML lacks: tabs, escaped slashes and surrogate pairs.
func asYAML(text []byte) []byte {
	text = []byte(strings.NewReplacer("\t", " ", `\\`, `\\`, `\/`, "/").Replace(string(text)))
	if !bytes.Contains(text, []byte(`\ud`)) && !bytes.Contains(text, []byte(`\uD`)) {
		return text
	}
	return surrogates().ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if escape[1] != 'u' || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

// separated makes YAML documents of a stream of JSON objects, which kubectl accepts, and keeps their lines.
func separated(text []byte) []byte {
	var objects [][]byte
	for decoder, from := json.NewDecoder(bytes.NewReader(text)), int64(0); decoder.More(); from = decoder.InputOffset() {
		if decoder.Decode(new(json.RawMessage)) != nil {
			return text
		}
		object := text[from:decoder.InputOffset()]
		if start := bytes.IndexByte(object, '{'); from > 0 && start >= 0 {
			object = slices.Concat(bytes.Repeat([]byte("\n"), max(1, bytes.Count(object[:start], []byte("\n")))), []byte("--- "), object[start:])
		}
		objects = append(objects, object)
	}
	return bytes.Join(objects, nil)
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
	if valid := validPrefix(text); len(valid) < len(text) {
		return &Error{Line: bytes.Count(valid, []byte("\n")) + 1, Cause: "it is not saved as UTF-8"}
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

func validPrefix(text []byte) []byte {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return text[:i]
		}
		i += size
	}
	return text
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

// oldBooleans has the words for true, and then as many for false.
var oldBooleans = strings.Fields("y Y yes Yes YES on On ON n N no No NO off Off OFF")

// AsKubectl returns a fresh copy of the value as kubectl and Helm read it, to which an unquoted yes is true.
func (d Doc) AsKubectl() any {
	return (&converter{aliasBudget: MaxAliasNodes, oldBooleans: true}).convert(d.Node, 0, false)
}

type converter struct {
	aliasBudget int
	// oldBooleans reads yes, on and their like as YAML 1.1 does.
	oldBooleans bool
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
	case c.oldBooleans && n.Style == 0 && len(n.Value) <= 3 && slices.Contains(oldBooleans, n.Value):
		return slices.Index(oldBooleans, n.Value) < len(oldBooleans)/2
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
