// Package schema derives a JSON Schema from the Go type that a format is made of, so that the two cannot drift apart.
package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// Kind is a JSON type.
type Kind string

// The JSON types. Any accepts every value.
const (
	Any     Kind = ""
	String  Kind = "string"
	Boolean Kind = "boolean"
	Integer Kind = "integer"
	Number  Kind = "number"
	Array   Kind = "array"
	Object  Kind = "object"
)

// Schema describes a value. Struct tags add what a type cannot say: doc, enum, format and required.
type Schema struct {
	Kind        Kind
	Nullable    bool
	Description string
	Enum        []string
	Format      string
	// Fields is set for a struct, and Element for a list or map.
	Fields   map[string]*Schema
	Required []string
	Element  *Schema
}

// For returns the schema of a type's JSON form.
func For[T any]() *Schema { return of(reflect.TypeFor[T](), nil) }

func of(t reflect.Type, within []reflect.Type) *Schema {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[model.Site]():
		return &Schema{Kind: String, Nullable: true, Description: "An opaque place. Hand it back as the `at` of a finding."}
	case t.Kind() == reflect.String:
		return &Schema{Kind: String}
	case t.Kind() == reflect.Bool:
		return &Schema{Kind: Boolean}
	case zero.CanInt():
		return &Schema{Kind: Integer}
	case zero.CanFloat():
		return &Schema{Kind: Number}
	case t.Kind() == reflect.Slice:
		element := of(t.Elem(), within)
		element.Nullable = element.Nullable && element.Kind != Object // Lists hold pointers only to share what they point to.
		return &Schema{Kind: Array, Element: element}
	case t.Kind() == reflect.Map:
		return &Schema{Kind: Object, Element: of(t.Elem(), within)}
	case t.Kind() == reflect.Pointer:
		s := of(t.Elem(), within)
		s.Nullable = true
		return s
	case t.Kind() == reflect.Struct && !slices.Contains(within, t):
		return ofStruct(t, append(within, t))
	default:
		return &Schema{}
	}
}

func ofStruct(t reflect.Type, within []reflect.Type) *Schema {
	s := &Schema{Kind: Object, Fields: map[string]*Schema{}}
	for _, f := range reflect.VisibleFields(t) {
		name := NameOf(f)
		if name == "" {
			continue
		}
		field := of(f.Type, within)
		scalar := field
		for scalar.Element != nil {
			scalar = scalar.Element
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			scalar.Enum = strings.Split(enum, ",")
		}
		if doc := f.Tag.Get("doc"); doc != "" {
			field.Description = doc
		}
		if scalar.Format = f.Tag.Get("format"); f.Tag.Get("required") != "" {
			s.Required = append(s.Required, name)
		}
		s.Fields[name] = field
	}
	return s
}

// NameOf returns a field's name in JSON, or "" for one that has none.
func NameOf(f reflect.StructField) string {
	if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "-" {
		return name
	}
	return ""
}

// Names returns the names of a struct's fields, in order.
func (s *Schema) Names() []string { return slices.Sorted(maps.Keys(s.Fields)) }

// document is the JSON form of a Schema.
type document struct {
	Dialect     string               `json:"$schema,omitempty"`
	Title       string               `json:"title,omitempty"`
	Description string               `json:"description,omitempty"`
	Type        any                  `json:"type,omitempty"` // A name, or a list of names.
	Enum        []string             `json:"enum,omitempty"`
	Format      string               `json:"format,omitempty"`
	Properties  map[string]*document `json:"properties,omitempty"`
	Required    []string             `json:"required,omitempty"`
	Additional  any                  `json:"additionalProperties,omitempty"` // A schema, or false.
	Items       *document            `json:"items,omitempty"`
}

// JSON returns the schema in draft 7. A closed one rejects unknown fields, which suits what users write.
// What planreview writes stays open, since later versions add to it.
func (s *Schema) JSON(title string, closed bool) string {
	d := s.document(closed)
	d.Dialect, d.Title = "http://json-schema.org/draft-07/schema#", title
	text, _ := json.MarshalIndent(d, "", "  ") // It holds only strings, booleans, lists and maps.
	return string(text) + "\n"
}

func (s *Schema) document(closed bool) *document {
	d := &document{Description: s.Description, Enum: s.Enum, Format: s.Format, Required: s.Required}
	switch {
	case s.Kind == Any:
	case s.Nullable:
		d.Type = []Kind{s.Kind, "null"}
	default:
		d.Type = s.Kind
	}
	switch {
	case s.Kind == Array:
		d.Items = s.Element.document(closed)
	case s.Element != nil:
		d.Additional = s.Element.document(closed)
	case s.Fields != nil:
		d.Properties = map[string]*document{}
		for name, field := range s.Fields {
			d.Properties[name] = field.document(closed)
		}
		if closed {
			d.Additional = false
		}
	}
	return d
}
