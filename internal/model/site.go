package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/source"
)

// Path leads from the top of an object to a value: field names, and list indexes in decimal.
type Path []string

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer returns the path as a JSON pointer.
func (p Path) Pointer() string {
	var b strings.Builder
	for _, step := range p {
		b.WriteByte('/')
		b.WriteString(pointerEscapes.Replace(step))
	}
	return b.String()
}

// HasPrefix reports whether the path starts with the given steps.
func (p Path) HasPrefix(steps ...string) bool {
	return len(p) >= len(steps) && slices.Equal(p[:len(steps)], steps)
}

// Origins finds the authored lines behind an object's values.
type Origins interface {
	// Locate returns the lines that decide the value at path, the most direct cause first.
	// For an absent value it returns the nearest enclosing one.
	Locate(path Path) []source.Range
}

// Places is an Origins that lists its lines, by JSON pointer. "" is the object itself.
type Places map[string][]source.Range

// Locate returns the lines of the longest listed prefix of path.
func (p Places) Locate(path Path) []source.Range {
	for n := len(path); n >= 0; n-- {
		if ranges := p[path[:n].Pointer()]; len(ranges) > 0 {
			return ranges
		}
	}
	return nil
}

// Site names one value of one object. A rule sees it as an opaque string and hands it back
// as a finding's place. The zero Site is null to a rule.
type Site struct {
	Object *Object
	Path   Path
}

// Anchor returns the site of something that is authored but is no object, such as a syntax error or a
// variable. The ID identifies it within its target from base to head, so it holds no line number.
func Anchor(id string, lines ...source.Range) Site {
	return Site{Object: &Object{ID: id, Origins: Places{"": lines}}}
}

// Field returns the site of a value nested in this one.
func (s Site) Field(names ...string) Site {
	if len(names) == 0 {
		return s
	}
	path := make(Path, len(s.Path)+len(names))
	copy(path[copy(path, s.Path):], names)
	return Site{Object: s.Object, Path: path}
}

// Index returns the site of an element of this list.
func (s Site) Index(i int) Site { return s.Field(strconv.Itoa(i)) }

// Locate returns the authored lines behind the site, the most direct cause first.
func (s Site) Locate() []source.Range {
	if s.Object == nil || s.Object.Origins == nil {
		return nil
	}
	return s.Object.Origins.Locate(s.Path)
}

// Identity names the site without lines or list indexes, so that it survives moves and reordering.
func (s Site) Identity() string {
	if s.Object == nil {
		return ""
	}
	var b strings.Builder
	b.WriteString(s.Object.Identity())
	value := Node{Value: s.Object.Body}
	for _, step := range s.Path {
		next := value.Get(step)
		if _, isList := value.Value.([]any); !isList {
			b.WriteString("." + step)
		} else if key, id := next.Key(); key != "" {
			b.WriteString("[" + key + "=" + id + "]")
		} else {
			b.WriteString("[]")
		}
		value = next
	}
	return b.String()
}

// OneSided is an Origins that serves both sides of a change, and lies on whichever has its lines.
type OneSided interface {
	AtBase() bool
}

// AtBase reports whether the site is one-sided, and only the base has it.
func (s Site) AtBase() bool {
	if s.Object == nil {
		return false
	}
	origins, ok := s.Object.Origins.(OneSided)
	return ok && origins.AtBase()
}
