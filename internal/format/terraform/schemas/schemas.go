// Package schemas says which arguments, blocks and attributes a provider's types have.
//
// The built-in tables are generated from what `tofu providers schema -json` prints, and hold names, types and flags only.
// tables/SOURCES names the release of each. Only the types that are asked for are decoded.
package schemas

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"
)

// Core is the source of the provider that is part of Terraform itself.
const Core = "terraform.io/builtin/terraform"

// Provider is the schemas of one release. It is safe for concurrent use.
type Provider struct {
	// Source is an address as Normalize gives it. Version is "" for the schemas that a user has given, and for Core.
	Source, Version string

	// keys are sorted, each a keyword and a type, such as "data aws_ami".
	keys   []string
	decode func(i int) (entry, error)
	blocks sync.Map
}

// Block returns the schema of a type that is declared with a keyword, or nil. The provider's own is "provider" without a type.
func (p *Provider) Block(keyword, name string) *Block {
	if p == nil {
		return nil
	}
	i, found := slices.BinarySearch(p.keys, keyword+" "+name)
	if !found {
		return nil
	}
	once, _ := p.blocks.LoadOrStore(i, sync.OnceValue(func() *Block {
		e, err := p.decode(i)
		if err != nil {
			return nil
		}
		return e.link()
	}))
	return once.(func() *Block)()
}

// Types returns the types that are declared with a keyword, in order.
func (p *Provider) Types(keyword string) []string {
	var names []string
	for _, key := range p.keys {
		if name, ok := strings.CutPrefix(key, keyword+" "); ok {
			names = append(names, name)
		}
	}
	return names
}

// Normalize drops the host of the two public registries, which serve the same providers.
func Normalize(source string) string {
	source = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(source), "registry.terraform.io/"), "registry.opentofu.org/")
	if !strings.Contains(source, "/") {
		return "hashicorp/" + source
	}
	return source
}

// Set is the schemas that a user has given, by source. They outrank the built-in ones.
type Set map[string]*Provider

// Provider returns the schemas for a source, or nil.
func (s Set) Provider(source string) *Provider {
	if p := s[source]; p != nil {
		return p
	}
	return builtin(source)
}

// Of returns the schema of a type from the provider that its name suggests, or nil.
func (s Set) Of(keyword, name string) *Block {
	for _, source := range sortedKeys(s) {
		if b := s[source].Block(keyword, name); b != nil {
			return b
		}
	}
	prefix, _, _ := strings.Cut(name, "_")
	return builtin(Normalize(prefix)).Block(keyword, name)
}

// Add reads the output of `tofu providers schema -json`.
func (s Set) Add(document []byte) error {
	type types map[string]json.RawMessage
	var parsed struct {
		Providers map[string]struct {
			Own       json.RawMessage `json:"provider"`
			Resources types           `json:"resource_schemas"`
			Data      types           `json:"data_source_schemas"`
			Ephemeral types           `json:"ephemeral_resource_schemas"`
		} `json:"provider_schemas"`
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return fmt.Errorf("it is not the output of `tofu providers schema -json`: %w", err)
	}
	if nesting(document) > maxNesting {
		return fmt.Errorf("it is nested more than %d levels deep", maxNesting)
	}
	if len(parsed.Providers) == 0 {
		return errors.New("it holds no provider; run `tofu init`, then `tofu providers schema -json`")
	}
	for source, given := range parsed.Providers {
		all := types{}
		for keyword, schemas := range map[string]types{"provider": {"": given.Own}, "resource": given.Resources, "data": given.Data, "ephemeral": given.Ephemeral} {
			for name, schema := range schemas {
				if schema != nil {
					all[keyword+" "+name] = schema
				}
			}
		}
		p := &Provider{Source: Normalize(source), keys: sortedKeys(all)}
		p.decode = func(i int) (e entry, err error) {
			// cty panics over some types that are not well formed.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%s: %v", p.keys[i], cause)
				}
			}()
			var schema tfjson.Schema
			err = json.Unmarshal(all[p.keys[i]], &schema)
			return flatten(schema.Block), err
		}
		s[p.Source] = p
	}
	return nil
}

// maxNesting bounds a document, since cty copies a type's text again at each of its levels.
const maxNesting = 200

// nesting returns the depth of valid JSON.
func nesting(document []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
