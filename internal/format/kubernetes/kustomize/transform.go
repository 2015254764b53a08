package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/yamldoc"
)

// transform follows the kustomization's own transformers, in kustomize's order.
func (l *layer) transform() {
	for _, field := range []string{"namespace", "namePrefix", "nameSuffix", "labels", "commonLabels", "commonAnnotations", "replacements", "vars"} {
		l.give(l.top.Get(field))
	}
	l.replace("patchesStrategicMerge", l.patch)
	l.replace("patches", l.patch)
	if namespace := l.top.Get("namespace"); namespace.Text() != "" {
		for _, r := range l.resources {
			r.namespaces = append(r.namespaces, namespace.Text())
			r.writers = append(r.writers, setter(namespace, "metadata", "namespace"))
		}
	}
	l.rename(l.top.Get("namePrefix"), l.top.Get("nameSuffix"))
	for _, entry := range l.top.Get("labels").Items() {
		l.label(entry.Get("pairs"), entry.Get("includeSelectors").Text() == "true")
	}
	l.label(l.top.Get("commonLabels"), true)
	l.writeEverywhere(l.top.Get("commonAnnotations"), "annotations")
	l.replace("patchesJson6902", l.patch)
	l.keep("replicas", func(entry yamldoc.Cursor) bool {
		found := false
		for _, r := range l.resources {
			if slices.Contains(r.names, entry.Get("name").Text()) {
				found = true
				demand(r)
				r.writers = append(r.writers, setter(entry.Get("count"), "spec", "replicas"))
			}
		}
		if !found {
			l.give(entry)
		}
		return found || !l.partial()
	})
	for _, entry := range l.top.Get("images").Items() {
		l.retag(entry)
	}
	l.keep("replacements", l.replacement)
	l.keep("vars", func(entry yamldoc.Cursor) bool { return !l.partial() || len(l.selected(entry.Get("objref"))) > 0 })
}

func (l *layer) selected(target yamldoc.Cursor) []*resource {
	return slices.DeleteFunc(slices.Clone(l.resources), func(r *resource) bool { return !r.selectedBy(target) })
}

func setter(at yamldoc.Cursor, steps ...string) writer {
	return func(_ *model.Object, p model.Path) written {
		if slices.Equal(p, steps) {
			return written{lines: at.Range(), steps: len(p)}
		}
		return written{}
	}
}

func (l *layer) rename(prefix, suffix yamldoc.Cursor) {
	if prefix.Text()+suffix.Text() == "" {
		return
	}
	if l.hasSOPS {
		l.hideSecrets() // The stand-ins keep their written names.
	}
	at := prefix
	if prefix.Text() == "" {
		at = suffix
	}
	for _, r := range l.resources {
		if !slices.Contains([]string{"CustomResourceDefinition", "APIService", "Namespace"}, r.kind) {
			r.names = append(r.names, prefix.Text()+r.name()+suffix.Text())
			r.writers = append(r.writers, func(built *model.Object, p model.Path) written {
				w := setter(at, "metadata", "name")(built, p)
				w.partly = true
				return w
			})
		}
	}
}

func (l *layer) label(pairs yamldoc.Cursor, inSelectors bool) {
	for _, r := range l.resources {
		for _, key := range pairs.Keys() {
			r.labels[key] = pairs.Get(key).Text()
		}
	}
	if inSelectors {
		l.writeEverywhere(pairs, "labels", "matchLabels", "selector")
	} else {
		l.writeEverywhere(pairs, "labels")
	}
}

// writeEverywhere follows a transformer that adds pairs to every map with one of the given names.
func (l *layer) writeEverywhere(pairs yamldoc.Cursor, maps ...string) {
	if !pairs.Exists() {
		return
	}
	write := func(_ *model.Object, p model.Path) written {
		n := len(p)
		switch {
		case n > 1 && slices.Contains(maps, p[n-2]) && pairs.Get(p[n-1]).Exists():
			return written{lines: pairs.Get(p[n-1]).Range(), steps: n}
		case n > 0 && (slices.Contains(maps, p[n-1]) || len(maps) > 1 && (p[n-1] == "volumeClaimTemplates" || p[n-1] == "template")):
			return written{lines: pairs.Span(), steps: n}
		default:
			return written{}
		}
	}
	for _, r := range l.resources {
		r.writers = append(r.writers, write)
	}
}

// retag follows an images entry, whose name is a regular expression for the repository at this layer.
func (l *layer) retag(c yamldoc.Cursor) {
	name, newName := model.NewImage(model.Site{}, c.Get("name").Text()).Repository, c.Get("newName").Text()
	expr, err := regexp.Compile("^(?:" + name + ")$")
	e := entry{at: c, file: l.File, field: "images", status: model.StatusAbsent, unseen: l.hasRemotePart()}
	if err != nil || l.partial() {
		e.status = model.StatusUnknown
	}
	for _, r := range l.resources {
		if r.opaque && e.status == model.StatusAbsent {
			e.status = model.StatusUnknown
		}
		for i, image := range r.images {
			e.candidates = append(e.candidates, image)
			if image != name && (err != nil || !expr.MatchString(image)) {
				continue
			}
			e.status, r.images[i] = model.StatusFound, model.NewImage(model.Site{}, cmp.Or(newName, image)).Repository
			r.writers = append(r.writers, imageWriter(c, r, i, cmp.Or(newName, image)))
		}
	}
	if e.status != model.StatusFound {
		l.give(c)
	}
	l.entries = append(l.entries, e)
}

func imageWriter(entry yamldoc.Cursor, r *resource, image int, name string) writer {
	at, decides := entry.Get("newName"), false
	for _, field := range []string{"newTag", "digest"} {
		if entry.Get(field).Exists() {
			at, decides = entry.Get(field), true
		}
	}
	if model.NewImage(model.Site{}, entry.Get("newName").Text()).Tag != "" {
		at = entry.Get("newName")
	}
	// A malformed result has no repository to compare, so the whole text counts too.
	whole := name + ":" + entry.Get("newTag").Text()
	return func(built *model.Object, p model.Path) written {
		if !at.Exists() || len(p) == 0 || p[len(p)-1] != "image" {
			return written{}
		}
		if text := built.Get(p...).Text(); text != whole && model.NewImage(model.Site{}, text).Repository != r.images[image] {
			return written{}
		}
		return written{lines: at.Range(), steps: len(p), partly: !decides}
	}
}

// replacement follows an entry of replacements. It is false when its source was left out.
func (l *layer) replacement(entry yamldoc.Cursor) bool {
	replacements := []yamldoc.Cursor{entry}
	if file := entry.Get("path"); file.Exists() {
		if !l.available(file, file.Text()) {
			return false
		}
		replacements = nil
		for _, top := range l.cursors(l.join(file.Text())) {
			replacements = append(append(replacements, top), top.Items()...)
		}
	}
	for _, c := range replacements {
		sources := l.selected(c.Get("source"))
		if len(sources) == 0 && (l.partial() || l.decrypts(c.Get("source", "kind").Text())) {
			return false
		}
		demand(sources...)
		for _, target := range c.Get("targets").Items() {
			for _, field := range target.Get("fieldPaths").Items() {
				for _, r := range l.selected(target.Get("select")) {
					demand(r)
					r.opaque = r.opaque || strings.HasSuffix(field.Text(), "image") || strings.HasPrefix(field.Text(), "metadata.")
					r.schemaPatched = r.schemaPatched || strings.HasPrefix(field.Text(), "spec.versions")
					r.writers = append(r.writers, fieldPathWriter(field))
				}
			}
		}
	}
	return true
}

var fieldPathStep = regexp.MustCompile(`\[[^\]]*\]|[^.]+`)

func fieldPathWriter(field yamldoc.Cursor) writer {
	steps := fieldPathStep.FindAllString(field.Text(), -1)
	return func(built *model.Object, p model.Path) written {
		if len(p) != len(steps) {
			return written{}
		}
		for i, step := range steps {
			step = strings.Trim(step, "[]")
			key, value, keyed := strings.Cut(step, "=")
			if step != p[i] && step != "*" && (!keyed || built.Get(p[:i+1]...).Get(key).Text() != value) {
				return written{}
			}
		}
		return written{lines: field.Range(), steps: len(p)}
	}
}
