package kustomize

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/container"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
	"github.com/planreview/planreview/internal/yamldoc"
)

// entry is a patch target or an images entry, with what the walk found for it.
type entry struct {
	at     yamldoc.Cursor
	file   *File
	field  string
	status model.Status
	// candidates are what it could have selected.
	candidates []string
	content    []model.Node
	// unseen is set when a remote part may hold what it selects.
	unseen bool
}

func (l *layer) patchEntry(target yamldoc.Cursor, selected []*resource, bodies []yamldoc.Cursor) entry {
	e := entry{at: target, file: l.File, field: "patches", status: model.StatusFound}
	if len(selected) > 0 {
		return e
	}
	e.status = model.StatusAbsent
	for _, body := range bodies {
		e.content = append(e.content, body.Data("patch"))
	}
	kind := target.Get("kind").Text()
	if l.partial() || l.decrypts(kind) {
		e.status = model.StatusUnknown
	}
	for _, r := range l.resources {
		if r.opaque && (kind == "" || r.kind == kind) {
			e.status = model.StatusUnknown
		}
		if r.kind == kind || slices.Contains(r.names, target.Get("name").Text()) {
			e.candidates = append(e.candidates, describe(r.group, r.version, r.kind, r.namespace(), r.name(), target))
		}
	}
	return e
}

// describe names a resource by the same fields that a target gives, so that the two can be compared by eye.
func describe(group, version, kind, namespace, name string, target yamldoc.Cursor) string {
	if !target.Get("namespace").Exists() {
		namespace = ""
	}
	text := strings.TrimSpace(kind + " " + path.Join(namespace, name))
	if (target.Get("group").Exists() && target.Get("group").Text() != group) || (target.Get("version").Exists() && target.Get("version").Text() != version) {
		text += " in " + path.Join(group, version)
	}
	return text
}

// judgeEntries turns the walk's entries into facts. The built objects have the last word on images.
func (o *overlay) judgeEntries(built []*model.Object) {
	for _, e := range o.entries {
		field := func(name string) string { return e.at.Get(name).Text() }
		fact := model.KustomizeEntry{Field: e.field, Status: e.status, Broad: e.file.IsComponent(), Content: e.content}
		if e.field == "patches" {
			fact.Selects = describe(field("group"), field("version"), field("kind"), field("namespace"), cmp.Or(field("name"), field("labelSelector")), e.at)
			fact.Broad = fact.Broad || field("name") == "" || regexp.QuoteMeta(field("name")) != strings.ReplaceAll(field("name"), ".", `\.`)
			fact.Nearest = nearest(fact.Selects, e.candidates)
			fact.At = model.Anchor("patch/"+fact.Selects, e.at.Span())
		} else {
			fact.Selects, fact.Sets = field("name"), cmp.Or(field("newName"), field("name"))
			if field("newTag") != "" {
				fact.Sets += ":" + field("newTag")
			}
			if field("digest") != "" {
				fact.Sets += "@" + field("digest")
			}
			// A custom configuration can point the transformer at any field.
			if fact.Status == model.StatusAbsent && fact.Sets != fact.Selects && slices.ContainsFunc(o.layers, func(l *layer) bool { return l.top.Get("configurations").Exists() }) &&
				slices.ContainsFunc(built, func(b *model.Object) bool { return holds(b.Body, fact.Sets) }) {
				fact.Status = model.StatusFound
			}
			if e.unseen && fact.Status != model.StatusFound && field("newTag")+field("digest") != "" {
				o.showImage(e, fact)
			}
			fact.Nearest = nearestImage(fact.Selects, e.candidates)
			fact.At = model.Anchor("image/"+fact.Selects, e.at.Span())
		}
		if fact.Status != model.StatusAbsent {
			fact.Nearest = ""
		}
		// A deployer's broad patches are mostly defaults, which a parent hands to all its children.
		if !fact.Broad || !e.at.IsGrafted() {
			o.target.Kustomize = append(o.target.Kustomize, fact)
		}
	}
}

func nearest(name string, candidates []string) string {
	if len(candidates) == 1 {
		return candidates[0]
	}
	return suggest.NearTwin(name, candidates)
}

func nearestImage(name string, candidates []string) string {
	if i := slices.IndexFunc(candidates, func(image string) bool { return image != name && path.Base(image) == path.Base(name) }); i >= 0 {
		return candidates[i]
	}
	return suggest.Misspelling(name, candidates)
}

func holds(value any, prefix string) bool {
	switch v := value.(type) {
	case string:
		return strings.HasPrefix(v, prefix)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, prefix) })
	case map[string]any:
		for _, field := range v {
			if holds(field, prefix) {
				return true
			}
		}
	}
	return false
}

// showImage makes a workload of an image that the overlay sets in a part that was left out. The last entry for it wins.
func (o *overlay) showImage(e entry, fact model.KustomizeEntry) {
	at := model.Anchor("image/"+fact.Selects, cmp.Or(e.at.Get("newTag"), e.at.Get("digest")).Range(), e.at.Span())
	o.target.Workloads = append(slices.DeleteFunc(o.target.Workloads, func(w *model.Workload) bool { return w.Name == fact.Selects }), &model.Workload{
		Subject: model.Subject{At: at, Kind: "Image", Name: fact.Selects}, Platform: model.Kubernetes,
		Containers: []model.Container{container.OfImage(at, path.Base(fact.Selects), fact.Sets)},
	})
}
