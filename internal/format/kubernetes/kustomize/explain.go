package kustomize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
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

// absences are the errors that a part which was left out may cause. The first is that of a stray patch.
var absences = []explanation{
	{
		`(?:no matches for Id|no resource matches strategic merge patch|failed to find unique target for patch) ` + resourceID,
		"A patch is for %s `%s`, which the overlay does not include.",
		"Remove the patch, or include the object again. Its kind, API version, name and namespace must all match.",
		func(o *overlay, names []string) yamldoc.Cursor {
			isFor := func(p patch) bool {
				return p.body.Get("kind").Text() == names[0] && p.body.Get("metadata", "name").Text() == names[1]
			}
			if p := o.findPatch(func(p patch) bool { return p.orphan && isFor(p) }); p.entry.Exists() {
				return p.entry
			}
			// The layers below may patch the same object under its full name.
			if p := o.findPatch(func(p patch) bool { return isFor(p) && p.body.Get("metadata", "namespace").Text() == "" }); p.entry.Exists() {
				return p.entry
			}
			return o.findPatch(isFor).entry
		},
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
						o.misfit = p.entry.Node
						return operation.Get("path")
					}
				}
			}
			return yamldoc.Cursor{}
		},
	},
	{`resource with name ([\w.-]+) does not match a config with the following GVK`, "`replicas` names `%s`, which is no workload of the overlay.", "Correct the name, or remove the entry.", entryNamed("replicas")},
	{`var '\{(\w+) .*' cannot be mapped`, "The var `%s` comes from an object that the overlay does not include.", "Correct its `objref`, or include the object.", entryNamed("vars")},
	{`field specified in var '\{(\w+) `, "The var `%s` comes from a field that its object does not have.", "Correct its `fieldref`.", entryNamed("vars")},
	{`nothing selected by ([\w.\[\]/-]+)`, "The source of a replacement, `%s`, is not in the overlay.", "Correct the replacement's source.", replacements},
	{"(?:unable to find field|fieldPath) [\"`]([\\w.\\[\\]=/*-]+)[\"`]", "A replacement uses the field `%s`, which is missing.", "Correct the path, or set `options.create: true`.", replacements},
	{`(kustomization.yaml) is empty`, "A %s that it includes is empty.", "List at least one resource there, or write `resources: []`.", emptyFile},
}

// mistakes are the errors that no further object could cure.
var mistakes = []explanation{
	{`already registered id: ` + resourceID, "%s `%s` is included twice.", "List it once, and change it with a patch.", lastDefinition},
	{
		`id resid.ResId\{Gvk:resid.Gvk\{Group:"[^"]*", Version:"\w*", Kind:"(\w+)".*Name:"([\w.-]+)".* exists; (?:behavior must|can not use)`,
		"A generator makes %s `%s`, which already exists.", "Add `behavior: merge` or `behavior: replace` to the generator.", generatorNamed,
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
	{`var '(\w+)' already encountered`, "The var `%s` is defined twice.", "Rename one, or use `replacements`.", entryNamed("vars")},
	{`expected kind (!?=) 'Component' for path '([^']+)'`, "A folder is listed under the wrong field (kind %s Component): `%s`.", "List components under `components` and everything else under `resources`.", nil},
	{`missing Resource (metadata)`, "A listed file holds a document without `%s`.", "Complete the document, or take the file out of `resources`.", incomplete},
	{`missing (metadata\.name|kind|apiVersion)`, "A listed file holds a document without `%s`.", "Complete the document, or take the file out of `resources`.", incomplete},
	{`invalid (literal) source`, "A generator has a %s without `=`.", "Write it as `KEY=value`.", func(o *overlay, _ []string) yamldoc.Cursor { return fieldNamed(o, []string{"literals"}) }},
}

func isMistake(failure string) bool {
	return slices.ContainsFunc(mistakes, func(e explanation) bool { return regexp.MustCompile(e.expr).MatchString(failure) })
}

func (o *overlay) explain(failure string) model.Fault {
	fault, at := model.Fault{Tool: "kustomize", Cause: summarize(failure)}, yamldoc.Cursor{}
	for i, e := range slices.Concat(absences, mistakes) {
		match := regexp.MustCompile(e.expr).FindStringSubmatch(failure)
		if match == nil {
			continue
		}
		names := make([]any, len(match)-1)
		for i := range names {
			names[i] = match[i+1]
		}
		fault.Cause, fault.Fix = fmt.Sprintf(e.cause, names...), e.fix
		if i == 0 {
			fault.Code = model.StrayPatch
		}
		if fault.Subject = strings.Join(match[1:], "/"); e.place != nil {
			at = e.place(o, match[1:])
		}
		break
	}
	if fault.At = o.blame(at, failure); fault.Code == model.StrayPatch && len(o.gaps) == 0 {
		o.misfit = at.Node
	}
	for _, p := range o.patches {
		if p.orphan && p.entry.Node != at.Node && fault.Code == model.StrayPatch {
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
	lines := []source.Range{source.At(o.root.Path, 1)}
	if o.root.generated {
		lines[0] = o.root.top.Range()
	}
	for _, f := range o.layers {
		for _, ref := range f.references() {
			if !o.env.Tree.IsDir(f.join(ref.text)) && strings.Contains(failure, ref.text) {
				lines[0] = ref.at.Range()
			}
		}
		lines = append(lines, f.top.Span())
		for _, key := range f.top.Keys() {
			for _, entry := range f.top.Get(key).Items() {
				if entry.IsGrafted() && key != "resources" {
					lines = append(lines, entry.Span())
				}
			}
		}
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
