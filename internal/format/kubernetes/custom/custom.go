// Package custom holds custom resources to their definitions: those of the repository, those that the operator gives,
// and built-in tables for common ones. It looks only at the objects that change, or whose definition does.
package custom

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/yamldoc"
)

// Format has no units of its own.
var Format = format.Format{Wants: wants, Relate: relate}

const (
	definitionKind = "CustomResourceDefinition"
	// maxUsers bounds the units that are loaded because a definition changes, and maxFaults the faults of one object.
	maxUsers, maxFaults = 32, 5
)

type groupKind struct{ group, kind string }

func defines(definition *model.Object) groupKind {
	return groupKind{definition.Get("spec", "group").Text(), definition.Get("spec", "names", "kind").Text()}
}

// redefined returns the kinds whose definitions change.
func redefined(pairs []*model.Pair) map[groupKind]bool {
	kinds := map[groupKind]bool{}
	for _, p := range pairs {
		for _, c := range p.Changes.Objects {
			if c.Action == model.Update && c.After.Kind == definitionKind {
				kinds[defines(c.After)] = true
			}
		}
	}
	return kinds
}

func wants(_ context.Context, r *format.Run, pairs []*model.Pair) ([]format.Want, error) {
	kinds := redefined(pairs)
	if len(kinds) == 0 {
		return nil, nil
	}
	users := format.Unloaded(r.Head.Reached(r.Head.Grep(func(text []byte) bool {
		for k := range kinds {
			if bytes.Contains(text, []byte("apiVersion: "+k.group+"/")) && bytes.Contains(text, []byte("kind: "+k.kind)) {
				return true
			}
		}
		return false
	})), pairs)
	return format.Wanted(model.Partner, users[:min(len(users), maxUsers)]), nil
}

func relate(r *format.Run, pairs []*model.Pair) {
	var unread []model.Gap
	kinds, given := redefined(pairs), sync.OnceValue(func() (found []*model.Object) {
		found, unread = definitionsIn(r.Head.Cache, r.Definitions, "")
		return found
	})
	base, head := &catalog{Side: r.Base, given: given}, &catalog{Side: r.Head, given: given}
	for _, p := range pairs {
		base.load(p.Before)
		head.load(p.After)
	}
	for _, p := range pairs {
		if p.Part != model.Reached && p.Part != model.Partner || p.After == nil || p.Unit().Kind == model.PlanFile {
			continue
		}
		changed := map[*model.Object]bool{}
		for _, c := range p.Changes.Objects {
			changed[c.Before], changed[c.After] = true, true
		}
		matters := func(o *model.Object) bool {
			return o.Platform == model.Kubernetes && strings.Contains(o.Group(), ".") && (changed[o] || r.Linting && p.Part == model.Reached || kinds[groupKind{o.Group(), o.Kind}])
		}
		p.Was.Faults, p.Is.Faults = slices.Concat(p.Was.Faults, base.faults(p.Before, matters)), slices.Concat(p.Is.Faults, head.faults(p.After, matters))
		if len(unread) > 0 && slices.ContainsFunc(p.After.Objects, matters) {
			p.Is.Gaps = append(p.Is.Gaps, unread...)
		}
	}
}

// catalog finds the definitions of one side.
type catalog struct {
	*format.Side
	given func() []*model.Object
	// loaded are those of the units, as they are built, and written those of any file, by group.
	loaded  []*model.Object
	written map[string][]*model.Object
}

func isDefinition(o *model.Object) bool {
	return o.Kind == definitionKind && o.APIVersion == "apiextensions.k8s.io/v1"
}

func (c *catalog) load(t *model.Target) {
	if t != nil {
		c.loaded = append(c.loaded, slices.DeleteFunc(slices.Clone(t.Objects), func(o *model.Object) bool { return !isDefinition(o) })...)
	}
}

// definitionsIn reads the definitions of a group, or of any, from the YAML of some trees. It has a gap for each file that it cannot read.
func definitionsIn(cache *format.Cache, trees []*tree.Tree, group string) (found []*model.Object, unread []model.Gap) {
	for _, files := range trees {
		for _, name := range files.Find(".", func(name string) bool {
			return (source.IsYAML(name) || group == "" && path.Ext(name) == ".json") && !layout.Ignored(name)
		}) {
			if text, err := files.Text(name); err == nil && (!bytes.Contains(text, []byte(definitionKind)) || !bytes.Contains(text, []byte(group))) {
				continue
			}
			docs, err := format.Env{Tree: files, Cache: cache}.YAML(name)
			if err != nil {
				unread = append(unread, model.Gap{Code: model.Unparsed, ID: "definitions/" + name, Reason: fmt.Sprintf("the definitions in `%s` are not read: %v", name, err)})
			}
			for _, doc := range docs {
				manifest.Unwrap(doc.In(name), doc.Value, func(top yamldoc.Cursor, body map[string]any) {
					if o := manifest.NewObject(body); o != nil && isDefinition(o) {
						if found = append(found, o); group != "" {
							o.ID, o.Origins = "definition/"+o.Name, yamldoc.Source{Top: top, Object: o}
						}
					}
				})
			}
		}
	}
	return found, unread
}

// definitionsOf returns what may define an object, and whether that is certain to be what its cluster has.
func (c *catalog) definitionsOf(t *model.Target, o *model.Object) (found []*model.Object, certain bool) {
	among := func(all []*model.Object) []*model.Object {
		return slices.DeleteFunc(slices.Clone(all), func(d *model.Object) bool { return !isDefinition(d) || defines(d) != groupKind{o.Group(), o.Kind} })
	}
	if loaded := among(c.loaded); len(loaded) > 0 {
		if own := slices.DeleteFunc(slices.Clone(loaded), func(d *model.Object) bool { return !slices.Contains(t.Objects, d) }); len(own) > 0 {
			return own, true
		}
		found = loaded
	}
	if given := among(c.given()); len(given) > 0 && len(found) == 0 {
		return given, true
	}
	if _, searched := c.written[o.Group()]; !searched {
		if c.YAMLFiles(); c.written == nil {
			c.written = map[string][]*model.Object{}
		}
		c.written[o.Group()], _ = definitionsIn(c.Cache, []*tree.Tree{c.Tree}, o.Group()) // The unit that holds a file reports its faults.
	}
	return append(found, among(c.written[o.Group()])...), false
}

func (c *catalog) faults(t *model.Target, matters func(*model.Object) bool) (faults []model.Fault) {
	if t == nil {
		return nil
	}
	for _, o := range t.Objects {
		if !matters(o) || o.Partial || slices.ContainsFunc(t.Faults, func(f model.Fault) bool { return f.At.Object == o }) {
			continue
		}
		definitions, certain := c.definitionsOf(t, o)
		found := againstAll(o, definitions)
		if len(definitions) == 0 {
			found = slices.DeleteFunc(againstTable(o), func(m mismatch) bool { return !m.evident })
		}
		for _, m := range found[:min(len(found), maxFaults)] {
			// A later patch may supply what is missing.
			if lines := o.At.Locate(); m.code == model.Omission && (t.Standing != model.Deployed || t.Hides(model.AnyObject) || len(lines) > 0 && layout.IsPatch(lines[0].File)) {
				continue
			}
			fault := model.Fault{
				At: m.at, Tool: "kubernetes", Code: m.code, Subject: fmt.Sprintf("%s `%s`", o.Kind, o.Name), Cause: m.cause, Fix: m.fix,
				Doubtful: !certain && (len(definitions) == 0 || !m.evident),
			}
			if len(m.schema.Locate()) > 0 {
				fault.Causes = []model.Site{m.schema}
			}
			faults = append(faults, fault)
		}
	}
	return faults
}

// againstAll returns the mismatches on which all of several copies of a definition agree.
func againstAll(o *model.Object, definitions []*model.Object) (found []mismatch) {
	for i, definition := range definitions {
		own := against(o, definition)
		if i == 0 {
			found = own
		}
		found = slices.DeleteFunc(found, func(m mismatch) bool {
			return !slices.ContainsFunc(own, func(other mismatch) bool { return slices.Equal(other.at.Path, m.at.Path) })
		})
	}
	return found
}

var versionName = regexp.MustCompile(`^v[0-9]+((alpha|beta)[0-9]+)?$`)

func against(o, definition *model.Object) []mismatch {
	var served []string
	for _, version := range definition.Get("spec", "versions").Items() {
		if name := version.Get("name").Text(); version.Get("served").True() {
			if served = append(served, name); name == path.Base(o.APIVersion) {
				var f fit
				f.check(o.Root(), version.Get("schema", "openAPIV3Schema"), model.Node{})
				return f.found
			}
		}
	}
	if len(served) == 0 || model.IsUnknown(o.APIVersion) {
		return nil
	}
	return []mismatch{{
		at: o.At.Field("apiVersion"), schema: definition.At.Field("spec", "versions"), evident: !versionName.MatchString(path.Base(o.APIVersion)),
		cause: fmt.Sprintf("Its definition does not serve `%s`.", path.Base(o.APIVersion)), fix: "Use `" + strings.Join(served, "` or `") + "`.",
	}}
}
