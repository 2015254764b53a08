package kustomize

import (
	"slices"

	"github.com/planreview/planreview/internal/yamldoc"
)

// This file finds the line behind each kind of error.

func (o *overlay) findPatch(match func(patch) bool) patch {
	if i := slices.IndexFunc(o.patches, match); i >= 0 {
		return o.patches[i]
	}
	return patch{}
}

// findDocument returns the last document of the overlay's resource files for which find returns something.
func (o *overlay) findDocument(find func(listed, top yamldoc.Cursor) yamldoc.Cursor) (last yamldoc.Cursor) {
	for _, f := range slices.Backward(o.layers) {
		for _, ref := range f.references() {
			docs, _ := o.env.YAML(f.join(ref.text))
			for _, doc := range docs {
				if found := find(ref.at, doc.In(f.join(ref.text))); found.Exists() && (ref.field == "resources" || !last.Exists()) {
					last = found
				}
			}
		}
	}
	return last
}

func lastDefinition(o *overlay, names []string) yamldoc.Cursor {
	return o.findDocument(func(listed, top yamldoc.Cursor) yamldoc.Cursor {
		if top.Get("kind").Text() != names[0] || top.Get("metadata", "name").Text() != names[1] {
			return yamldoc.Cursor{}
		}
		return listed
	})
}

func incomplete(o *overlay, _ []string) yamldoc.Cursor {
	return o.findDocument(func(_, top yamldoc.Cursor) yamldoc.Cursor {
		if len(top.Keys()) == 0 || top.Get("kind").Exists() && (top.Get("metadata", "name").Text() != "" || top.Get("items").Exists()) {
			return yamldoc.Cursor{}
		}
		return top
	})
}

func duplicateKey(o *overlay, names []string) yamldoc.Cursor {
	twice := func(_, top yamldoc.Cursor) yamldoc.Cursor {
		return search(top, func(c yamldoc.Cursor) bool {
			keys := c.Keys()
			first := slices.Index(keys, names[0])
			return first >= 0 && slices.Contains(keys[first+1:], names[0])
		}).Get(names[0])
	}
	for _, f := range o.layers {
		if found := twice(f.top, f.top); found.Exists() {
			return found
		}
	}
	return o.findDocument(twice)
}

// entryNamed finds the entry of a kustomization's lists that has the last of the names.
func entryNamed(fields ...string) func(*overlay, []string) yamldoc.Cursor {
	return func(o *overlay, names []string) yamldoc.Cursor {
		for _, f := range o.layers {
			for _, field := range fields {
				for _, entry := range f.top.Get(field).Items() {
					if entry.Get("name").Text() == names[len(names)-1] {
						return entry
					}
				}
			}
		}
		return yamldoc.Cursor{}
	}
}

var generatorNamed = entryNamed("configMapGenerator", "secretGenerator")

func emptyFile(o *overlay, _ []string) yamldoc.Cursor {
	for _, f := range o.layers {
		if !slices.ContainsFunc(f.top.Keys(), func(key string) bool { return key != "apiVersion" && key != "kind" && f.value[key] != nil }) {
			return f.top
		}
	}
	return yamldoc.Cursor{}
}

func replacements(o *overlay, _ []string) yamldoc.Cursor {
	return fieldNamed(o, []string{"replacements"})
}

func fieldNamed(o *overlay, names []string) yamldoc.Cursor {
	for _, f := range o.layers {
		if found := search(f.top, func(c yamldoc.Cursor) bool { return c.Get(names[0]).Exists() }); found.Exists() {
			return found.Get(names[0])
		}
	}
	return yamldoc.Cursor{}
}

// search returns the first value, from the top down, that matches.
func search(c yamldoc.Cursor, match func(yamldoc.Cursor) bool) yamldoc.Cursor {
	if match(c) {
		return c
	}
	children := c.Items()
	for _, key := range c.Keys() {
		children = append(children, c.Get(key))
	}
	for _, child := range children {
		if found := search(child, match); found.Exists() {
			return found
		}
	}
	return yamldoc.Cursor{}
}
