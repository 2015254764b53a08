package custom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	openapi "k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/format/kubernetes/validate"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/suggest"
)

// mismatch is a way in which a value does not fit its schema.
type mismatch struct {
	at model.Site
	// schema is the part of the definition that it does not fit.
	schema     model.Site
	code       model.FaultCode
	cause, fix string
	// evident is set when it is a mistake under any version of the schema.
	evident bool
}

// fit walks a value beside its structural schema, as the API server does. It evaluates no CEL rule, and no choice among schemas.
type fit struct {
	found []mismatch
	// read counts towards maxKeywordText.
	read int
}

// The limits for one object, past which the rest of it is not checked.
const (
	maxMismatches = 50
	// maxKeywordText counts the bytes of an enumeration or a pattern again for each value that is held to it.
	maxKeywordText = 4 << 20
)

func (f *fit) isSpent() bool { return len(f.found) >= maxMismatches || f.read > maxKeywordText }

func (f *fit) check(n, schema, outer model.Node) {
	text, isText := n.Value.(string)
	if f.isSpent() || !n.Exists() || !schema.Exists() || isText && (validate.Undecided(n) || secret.HasMarker(text)) {
		return
	}
	kind := schema.Get("type").Text()
	if want := typeNames[kind]; want != "" && !hasType(n, kind) {
		f.found = append(f.found, mismatch{at: n.At, schema: schema.At.Field("type"), cause: fmt.Sprintf("`%s` must be %s.", n.FieldName(), want), evident: true})
		return
	}
	switch kind {
	case "object":
		f.checkFields(n, schema, outer)
	case "array":
		for _, item := range n.Items() {
			f.check(item, schema.Get("items"), outer)
		}
	}
	f.checkLimits(n, schema)
}

var typeNames = map[string]string{"object": "a map", "array": "a list", "string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false"}

func hasType(n model.Node, kind string) bool {
	switch value := n.Value.(type) {
	case map[string]any:
		return kind == "object"
	case []any:
		return kind == "array"
	case string:
		// kustomize quotes yes and no, and what applies its output may still take them for booleans.
		return kind == "string" || kind == "boolean" && slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(value))
	case bool:
		return kind == "boolean"
	default:
		_, whole := n.Int()
		return kind == "number" || kind == "integer" && whole
	}
}

func (f *fit) checkFields(n, schema, outer model.Node) {
	properties, others := schema.Get("properties"), schema.Get("additionalProperties")
	isOpen := others.Exists() || schema.Get("x-kubernetes-preserve-unknown-fields").True()
	isObject, told := len(n.At.Path) == 0 || schema.Get("x-kubernetes-embedded-resource").True(), len(f.found)
	for name, value := range n.Fields() {
		switch {
		case f.isSpent():
			return
		case isObject && slices.Contains([]string{"apiVersion", "kind", "metadata", "status", "sops"}, name), model.IsUnknown(name), strings.HasPrefix(name, "$"):
		case properties.Get(name).Exists():
			f.check(value, properties.Get(name), schema)
		case isOpen:
			f.check(value, others, model.Node{})
		case value.Exists():
			fix := placeFor(name, n, schema, outer)
			f.found = append(f.found, mismatch{
				at: value.At, schema: properties.At, code: model.UnknownField, fix: fix, evident: fix != "",
				cause: fmt.Sprintf("`%s` is not a field of `%s`.", name, cmp.Or(strings.TrimPrefix(n.FieldName(), "the object"), n.At.Object.Kind)),
			})
		}
	}
	// A slip in a name explains what is missing beside it.
	for _, required := range schema.Get("required").Items() {
		if name := required.Text(); len(f.found) == told && !n.Get(name).Exists() && !properties.Get(name, "default").Exists() && name != "status" {
			f.found = append(f.found, mismatch{at: n.At.Field(name), schema: required.At, code: model.Omission, cause: fmt.Sprintf("`%s` is required, and is not set.", name)})
		}
	}
}

// placeFor guesses where an unknown field belongs: here with another spelling, under a sibling, or in the parent.
func placeFor(name string, n, schema, outer model.Node) string {
	var unset []string
	for known := range schema.Get("properties").Fields() {
		if !n.Get(known).Exists() {
			unset = append(unset, known)
		}
	}
	if twin := suggest.Misspelling(name, unset); twin != "" {
		return fmt.Sprintf("Did you mean `%s`?", twin)
	}
	for sibling, value := range n.Fields() {
		if schema.Get("properties", sibling, "properties", name).Exists() && !value.Get(name).Exists() {
			return fmt.Sprintf("Indent it under `%s`.", sibling)
		}
	}
	if outer.Get("properties", name).Exists() {
		return "It belongs one level up."
	}
	return ""
}

// limits are the keywords that hold a value itself, each with what it asks of one.
var limits = [][2]string{
	{"enum", "be one of"}, {"pattern", "match"}, {"format", "have the format"}, {"minimum", "be at least"}, {"maximum", "be at most"},
	{"minLength", "have a length of at least"}, {"maxLength", "have a length of at most"},
	{"minItems", "have a number of entries of at least"}, {"maxItems", "have a number of entries of at most"},
}

// checkLimits asks Kubernetes' own validator about one keyword at a time, since its words would quote the value.
func (f *fit) checkLimits(n, schema model.Node) {
	keywords, _ := schema.Value.(map[string]any)
	for _, limit := range limits {
		if keywords[limit[0]] == nil {
			continue
		}
		keyword := schema.Get(limit[0])
		var alone spec.Schema
		encoded := diff.Encode(map[string]any{limit[0]: keyword.Value})
		if f.read += len(encoded); strings.HasPrefix(keyword.Text(), "int") || alone.UnmarshalJSON([]byte(encoded)) != nil {
			continue
		}
		if openapi.AgainstSchema(&alone, n.Value, strfmt.Default) != nil && (n.Text() == "" || !validate.IsPlaceholder(n.Text())) {
			f.found = append(f.found, mismatch{at: n.At, schema: keyword.At, cause: fmt.Sprintf("`%s` must %s `%.200s`.", n.FieldName(), limit[1], diff.Show(keyword.Value))})
			return
		}
	}
}
