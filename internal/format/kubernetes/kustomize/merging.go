package kustomize

import (
	_ "embed"
	"strings"
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// mergingTable holds what a strategic merge needs of kustomize's built-in OpenAPI schema, which takes longer to decode
// than several builds take. A line names a type and its kinds. Each indented line below it has a field that is no scalar,
// its shape, and perhaps a patch strategy, a merge key and a list of those.
//
//go:embed merging.txt
var mergingTable string

const (
	kindsExtension    = "x-kubernetes-group-version-kind"
	strategyExtension = "x-kubernetes-patch-strategy"
	keyExtension      = "x-kubernetes-patch-merge-key"
	keysExtension     = "x-kubernetes-list-map-keys"
	definitionsRef    = "#/definitions/"
)

// useMergingTable puts the table in the place of the built-in schema, for the whole process.
var useMergingTable = sync.OnceFunc(func() {
	openapi.SuppressBuiltInSchemaUse()
	openapi.AddDefinitions(mergingDefinitions())
})

func mergingDefinitions() spec.Definitions {
	definitions := spec.Definitions{}
	var fields map[string]spec.Schema
	for line := range strings.Lines(mergingTable) {
		switch words := strings.Fields(line); line[0] {
		case '#':
		case '\t':
			fields[words[0]] = mergedField(words[1], words[2:])
		default:
			fields = map[string]spec.Schema{}
			definitions[words[0]] = mergedType(fields, words[1:])
		}
	}
	return definitions
}

func mergedType(fields map[string]spec.Schema, kinds []string) (s spec.Schema) {
	var listed []any
	for _, kind := range kinds {
		parts := strings.Split(kind, "/")
		listed = append(listed, map[string]any{"group": parts[0], "version": parts[1], "kind": parts[2]})
	}
	if s.Properties = fields; listed != nil {
		s.AddExtension(kindsExtension, listed)
	}
	return s
}

func mergedField(shape string, merging []string) spec.Schema {
	s := shaped(shape)
	for i, name := range []string{strategyExtension, keyExtension}[:min(len(merging), 2)] {
		s.AddExtension(name, merging[i])
	}
	var keys []any
	for _, key := range merging[min(len(merging), 2):] {
		keys = append(keys, key)
	}
	if keys != nil {
		s.AddExtension(keysExtension, keys)
	}
	return s
}

// shaped reads a type's name, or "-" for a scalar, after any number of [] for a list and {} for a map.
func shaped(shape string) spec.Schema {
	switch {
	case strings.HasPrefix(shape, "[]"):
		return *spec.ArrayProperty(new(shaped(shape[2:])))
	case strings.HasPrefix(shape, "{}"):
		return *spec.MapProperty(new(shaped(shape[2:])))
	case shape == "-":
		return spec.Schema{}
	default:
		return *spec.RefProperty(definitionsRef + shape)
	}
}
