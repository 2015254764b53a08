package model

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Node is a value inside an object's body, together with its site. Every method tolerates
// an absent value and one of the wrong shape, because bodies are whatever people wrote.
type Node struct {
	At    Site
	Value any
}

// Get follows field names and list indexes.
func (n Node) Get(steps ...string) Node {
	value := n.Value
	for _, step := range steps {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			value = nil
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				value = parent[i]
			}
		default:
			value = nil
		}
	}
	return Node{At: n.At.Field(steps...), Value: value}
}

// Pick returns some fields of a map, whether they exist or not.
func (n Node) Pick(names ...string) []Node {
	fields := make([]Node, len(names))
	for i, name := range names {
		fields[i] = n.Get(name)
	}
	return fields
}

// Exists reports whether the value is present and not null.
func (n Node) Exists() bool { return n.Value != nil }

// Items returns a list's elements.
func (n Node) Items() []Node {
	list, _ := n.Value.([]any)
	items := make([]Node, len(list))
	for i, item := range list {
		items[i] = Node{At: n.At.Index(i), Value: item}
	}
	return items
}

// Each follows steps like Get, where "*" stands for every element of a list, and returns what exists.
func (n Node) Each(steps ...string) []Node {
	star := slices.Index(steps, "*")
	if star < 0 {
		if found := n.Get(steps...); found.Exists() {
			return []Node{found}
		}
		return nil
	}
	var found []Node
	for _, item := range n.Get(steps[:star]...).Items() {
		found = append(found, item.Each(steps[star+1:]...)...)
	}
	return found
}

// Fields yields a map's entries in order of name.
func (n Node) Fields() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		fields, _ := n.Value.(map[string]any)
		names := make([]string, 0, 8)
		for name := range fields {
			names = append(names, name)
		}
		slices.Sort(names)
		for _, name := range names {
			if !yield(name, Node{At: n.At.Field(name), Value: fields[name]}) {
				return
			}
		}
	}
}

// Text returns a scalar as text, and "" for anything else.
func (n Node) Text() string {
	switch v := n.Value.(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	default:
		return ""
	}
}

// Int returns a whole number, quoted or not.
func (n Node) Int() (int, bool) {
	text := n.Text()
	if text == "" {
		return 0, false
	}
	i, err := strconv.Atoi(text)
	return i, err == nil
}

// True reports whether the value is true, quoted or not.
func (n Node) True() bool { return n.Text() == "true" }

// Strings returns a map of scalars, such as labels.
func (n Node) Strings() map[string]string {
	fields, _ := n.Value.(map[string]any)
	texts := make(map[string]string, len(fields))
	for name, value := range fields {
		texts[name] = Node{Value: value}.Text()
	}
	return texts
}

// Replace overwrites a scalar in its object's body.
func (n Node) Replace(text string) {
	if text == n.Text() || len(n.At.Path) == 0 {
		return
	}
	last := len(n.At.Path) - 1
	switch parent := n.At.Object.Get(n.At.Path[:last]...).Value.(type) {
	case map[string]any:
		parent[n.At.Path[last]] = text
	case []any:
		if i, err := strconv.Atoi(n.At.Path[last]); err == nil {
			parent[i] = text
		}
	}
}

// ListKeys are the fields that tell a list's elements apart, the most specific first.
var ListKeys = []string{"mountPath", "containerPort", "name", "secretKey", "key", "host", "port", "path", "type"}

// Key returns the field, and its value, that identifies a list's element. It is "" when there is none.
func (n Node) Key() (field, value string) {
	fields, _ := n.Value.(map[string]any)
	for _, key := range ListKeys {
		if text := (Node{Value: fields[key]}).Text(); text != "" {
			return key, text
		}
	}
	return "", ""
}

// Walk visits a value and, while visit returns true, those inside it.
func (n Node) Walk(visit func(Node) bool) {
	if !visit(n) {
		return
	}
	for _, field := range n.Fields() {
		field.Walk(visit)
	}
	for _, item := range n.Items() {
		item.Walk(visit)
	}
}

// FieldName returns the last name on a value's path.
func (n Node) FieldName() string {
	for _, step := range slices.Backward(n.At.Path) {
		if strings.Trim(step, "0123456789") != "" {
			return step
		}
	}
	return "the object"
}

// Differences returns the sites, in both, of the values in which two nodes differ. A list counts as one value.
func Differences(a, b Node) []Site {
	if reflect.DeepEqual(a.Value, b.Value) {
		return nil
	}
	old, _ := a.Value.(map[string]any)
	current, _ := b.Value.(map[string]any)
	if len(old) == 0 || len(current) == 0 {
		return []Site{a.At, b.At}
	}
	var sites []Site
	for name := range old {
		sites = append(sites, Differences(a.Get(name), b.Get(name))...)
	}
	for name := range current {
		if _, had := old[name]; !had {
			sites = append(sites, b.At.Field(name))
		}
	}
	return sites
}
