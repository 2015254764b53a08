package kustomize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/load/yamldoc"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// explanation turns one of kustomize's errors into a fault. Those errors can quote a whole object,
// so only the names that an expression captures are ever shown.
type explanation struct {
	expr       string
	cause, fix string
	// place finds the line to blame from the captured names.
	place func(o *overlay, names []string) yamldoc.Cursor
}

// resourceID matches Kind.version.group/name.namespace.
const resourceID = `"?([A-Za-z0-9]+)\.[\w.\[\]-]*/([\w.:-]+?)\.[\w\[\]-]+(?:["'\s;:]|$)`

var explanations = []explanation{
	{
		`(?:no matches for Id|no resource matches strategic merge patch|failed to find unique target for patch) ` + resourceID,
		"A patch is for %s `%s`, which the overlay does not include.",
		"Remove the patch, or include the object again. Its kind, API version, name and namespace must all match.",
		func(o *overlay, names []string) yamldoc.Cursor {
			return o.findPatch(func(p patch) bool {
				return p.body.Get("kind").Text() == names[0] && p.body.Get("metadata", "name").Text() == names[1]
			}).entry
		},
	},
	{`already registered id: ` + resourceID, "%s `%s` is included twice.", "List it once, and change it with a patch.", lastDefinition},
	{
		`id resid.ResId\{Gvk:resid.Gvk\{Group:"[^"]*", Version:"\w*", Kind:"(\w+)".*Name:"([\w.-]+)".* exists; (?:behavior must|can not use)`,
		"A generator makes %s `%s`, which already exists.", "Add `behavior: merge` or `behavior: replace` to the generator.", generatorNamed,
	},
	{
		`id resid.ResId\{Gvk:resid.Gvk\{Group:"[^"]*", Version:"\w*", Kind:"(\w+)".*Name:"([\w.-]+)".* does not exist; cannot merge or replace`,
		"A generator merges into %s `%s`, which the overlay does not include.", "Remove `behavior`, or match the name and namespace of the original.", generatorNamed,
	},
	{
		`(?:operation does not apply: doc is missing (?:path|key)|error in \w+ for path|testing value):? ["']?(/[\w./~-]*)`,
		"A JSON patch needs `%s`, which its target does not have.", "Correct the path, or add the parent field first.",
		func(o *overlay, names []string) yamldoc.Cursor {
			for _, p := range o.patches {
				for _, operation := range p.body.Items() {
					if operation.Get("path").Text() == names[0] {
						if slices.Contains(o.target.Unseen, "*") {
							o.misfit = p.entry.Node
						}
						return operation.Get("path")
					}
				}
			}
			return yamldoc.Cursor{}
		},
	},
	{
		`unable to parse (SM or JSON) patch`, "A patch is not a valid %s patch.",
		"A strategic merge patch needs `apiVersion`, `kind` and `metadata.name`. A JSON patch is a list of operations.",
		func(o *overlay, _ []string) yamldoc.Cursor {
			return o.findPatch(func(p patch) bool {
				return len(p.body.Keys()) > 0 && (!p.body.Get("kind").Exists() || !p.body.Get("metadata", "name").Exists())
			}).entry
		},
	},
	{`unknown field "([\w.-]+)"`, "`%s` is not a field of a kustomization.", "Check its spelling and indentation.", fieldNamed},
	{`cannot unmarshal \w+ into Go struct field (?:\w+\.)*(\w+) of type ([\w.\[\]]+)`, "The field `%s` must be of type `%s`.", "Quote a number that is meant as text, and check the indentation.", fieldNamed},
	{`(?:mapping key|key) "([\w./-]+)" already (?:defined|set)`, "The key `%s` is written twice in one map.", "Remove one of them.", duplicateKey},
	{`resource with name ([\w.-]+) does not match a config with the following GVK`, "`replicas` names `%s`, which is no workload of the overlay.", "Correct the name, or remove the entry.", entryNamed("replicas")},
	{`var '\{(\w+) .*' cannot be mapped`, "The var `%s` comes from an object that the overlay does not include.", "Correct its `objref`, or include the object.", entryNamed("vars")},
	{`field specified in var '\{(\w+) `, "The var `%s` comes from a field that its object does not have.", "Correct its `fieldref`.", entryNamed("vars")},
	{`var '(\w+)' already encountered`, "The var `%s` is defined twice.", "Rename one, or use `replacements`.", entryNamed("vars")},
	{`nothing selected by ([\w.\[\]/-]+)`, "The source of a replacement, `%s`, is not in the overlay.", "Correct the replacement's source.", replacements},
	{"(?:unable to find field|fieldPath) [\"`]([\\w.\\[\\]=/*-]+)[\"`]", "A replacement uses the field `%s`, which is missing.", "Correct the path, or set `options.create: true`.", replacements},
	{`expected kind (!?=) 'Component' for path '([^']+)'`, "A folder is listed under the wrong field (kind %s Component): `%s`.", "List components under `components` and everything else under `resources`.", nil},
	{`missing (metadata\.name|kind|apiVersion|Resource metadata)`, "A listed file holds a document without `%s`.", "Complete the document, or take the file out of `resources`.", incomplete},
	{`invalid (literal) source`, "A generator has a %s without `=`.", "Write it as `KEY=value`.", func(o *overlay, _ []string) yamldoc.Cursor { return fieldNamed(o, []string{"literals"}) }},
	{`(kustomization.yaml) is empty`, "A %s that it includes is empty.", "List at least one resource there, or write `resources: []`.", emptyFile},
}

func (o *overlay) explain(failure string) model.Fault {
	fault, at := model.Fault{Tool: "kustomize", Cause: summarize(failure)}, yamldoc.Cursor{}
	for _, e := range explanations {
		match := regexp.MustCompile(e.expr).FindStringSubmatch(failure)
		if match == nil {
			continue
		}
		names := make([]any, len(match)-1)
		for i := range names {
			names[i] = match[i+1]
		}
		fault.Cause, fault.Fix = fmt.Sprintf(e.cause, names...), e.fix
		if e.place != nil {
			at = e.place(o, match[1:])
		}
		break
	}
	fault.At = o.blame(at, failure)
	for _, p := range o.patches {
		if p.orphan && p.entry.Node != at.Node && strings.HasPrefix(fault.Cause, "A patch is for") {
			fault.Related = append(fault.Related, model.Anchor("patch", p.entry.Span()))
		}
	}
	return fault
}

// blame falls back on the last file that the error names, and then on the overlay's own kustomization.
// Every kustomization is a candidate, so that the one which the change touched is preferred.
func (o *overlay) blame(at yamldoc.Cursor, failure string) model.Site {
	if at.Exists() {
		return model.Anchor("build", at.Span())
	}
	lines := []source.Range{source.At(o.files[0].Path, 1)}
	for _, f := range o.files {
		for _, ref := range f.references() {
			if !o.env.Tree.IsDir(f.join(ref.text)) && strings.Contains(failure, ref.text) {
				lines[0] = ref.at.Range()
			}
		}
		lines = append(lines, f.top.Span())
	}
	return model.Anchor("build", slices.DeleteFunc(lines, func(r source.Range) bool { return r.File == "" })...)
}

var (
	wrapping = regexp.MustCompile(`(?s)^.*(?:accumulation of path|accumulating resources from) '[^']*': `)
	quoting  = regexp.MustCompile("(?s)(?:[{\\[\"'`\\n]|: -|with value|node contents).*")
)

// summarize keeps the words of an unfamiliar error up to the first thing that could be a quoted value.
func summarize(failure string) string {
	words := strings.Trim(quoting.ReplaceAllString(wrapping.ReplaceAllString(failure, ""), ""), ": ")
	if !strings.Contains(words, " ") || len(words) > 300 {
		return "kustomize rejects it."
	}
	return "kustomize says: " + words + "."
}

// crash explains a build that stopped the worker, by the ordinary mistake that most often does.
func (o *overlay) crash(reason string, resources []*resource) model.Fault {
	fault := model.Fault{At: o.blame(yamldoc.Cursor{}, ""), Tool: "kustomize", Cause: "kustomize cannot build it: " + reason + "."}
	for _, r := range resources {
		for _, field := range []string{"annotations", "labels"} {
			if list := r.top.Get("metadata", field); len(list.Items()) > 0 {
				fault.At = model.Anchor("build", list.Span())
				fault.Cause = fmt.Sprintf("The `%s` of %s `%s` are a list, and must be a map.", field, r.kind, r.names[0])
				fault.Fix = "Remove the dashes."
			}
		}
	}
	return fault
}

func (o *overlay) findPatch(match func(patch) bool) patch {
	if i := slices.IndexFunc(o.patches, match); i >= 0 {
		return o.patches[i]
	}
	return patch{}
}

// findDocument returns the last document of the overlay's resource files for which find returns something.
func (o *overlay) findDocument(find func(listed, top yamldoc.Cursor) yamldoc.Cursor) (last yamldoc.Cursor) {
	for _, f := range slices.Backward(o.files) {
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
	for _, f := range o.files {
		if found := twice(f.top, f.top); found.Exists() {
			return found
		}
	}
	return o.findDocument(twice)
}

// entryNamed finds the entry of a kustomization's lists that has the last of the names.
func entryNamed(fields ...string) func(*overlay, []string) yamldoc.Cursor {
	return func(o *overlay, names []string) yamldoc.Cursor {
		for _, f := range o.files {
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
	for _, f := range o.files {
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
	for _, f := range o.files {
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
