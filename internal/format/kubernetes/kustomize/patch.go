package kustomize

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
)

// patch is one document of a patch, kept to explain a failed build.
type patch struct {
	// entry is where the kustomization lists it.
	entry yamldoc.Cursor
	body  yamldoc.Cursor
	// orphan is set when the patch names its own target, and no resource is that.
	orphan bool
}

// patch follows an entry of patches, patchesStrategicMerge or patchesJson6902. Where a part of the overlay
// was left out, it swaps the entry for one without the documents that patch that part.
func (l *layer) patch(c yamldoc.Cursor, _ any) (instead []any, swap bool) {
	bodies, ok := l.patchBodies(c)
	refusal, dropped := l.dropped[c.Node]
	if refusal != nil {
		l.target.Miss(l.refuse(*refusal))
	} else if dropped {
		l.give(bodies...)
		l.leaveOut(model.Gap{Code: model.NotApplied, ID: "patch", At: c.Range(), Covers: model.GivenEdits, Reason: fmt.Sprintf("the patch at `%s` needs a part that was left out", c.Range())})
	}
	if !ok || dropped {
		return nil, true
	}
	target := c.Get("target")
	if target.Exists() {
		selected := l.selected(target)
		if name := target.Get("name").Text(); len(selected) == 0 || name != selected[0].name() && name != selected[0].names[0] {
			l.give(append(bodies, target)...)
		}
		l.entries = append(l.entries, l.patchEntry(target, selected, bodies))
		for _, body := range bodies {
			l.apply(c, body, selected)
		}
		return nil, false
	}
	for _, body := range bodies {
		selected := slices.DeleteFunc(slices.Clone(l.resources), func(r *resource) bool {
			namespace := body.Get("metadata", "namespace").Text()
			return r.kind != body.Get("kind").Text() || !slices.Contains(r.names, body.Get("metadata", "name").Text()) ||
				namespace != "" && namespace != "default" && !slices.Contains(r.namespaces, namespace)
		})
		demand(selected...)
		l.apply(c, body, selected)
		if text, err := yaml.Marshal(body.Node); len(selected) == 0 {
			l.give(body)
			swap = l.partial() || l.decrypts(body.Get("kind").Text())
		} else if err == nil && c.Text() != "" {
			instead = append(instead, string(text))
		} else if err == nil {
			instead = append(instead, map[string]any{"patch": string(text)})
		}
	}
	return instead, swap
}

func (l *layer) patchBodies(c yamldoc.Cursor) ([]yamldoc.Cursor, bool) {
	for _, from := range []yamldoc.Cursor{c, c.Get("path"), c.Get("patch"), c.Get("jsonOp")} {
		switch text := from.Text(); {
		case text == "":
		case isInline(text) || strings.Contains(text, ": "):
			// kustomize would expand an alias bomb before it gave up.
			if _, fault := yamldoc.Parse([]byte(text)); fault != nil {
				lines := from.Range()
				lines = source.At(lines.File, min(lines.Line+fault.Line, lines.Last()))
				l.target.Fail(model.Fault{At: model.Anchor("patch", lines), Tool: "yaml", Cause: "A patch is not valid YAML: " + fault.Cause + "."})
			}
			return from.Embedded(), true
		case !l.available(from, text):
			return nil, false
		default:
			return l.cursors(l.join(text)), true
		}
	}
	return nil, true
}

func (l *layer) apply(entry, body yamldoc.Cursor, selected []*resource) {
	l.patches = append(l.patches, patch{entry: entry, body: body, orphan: len(selected) == 0 && !entry.Get("target").Exists()})
	images := imagesIn(body)
	for _, r := range selected {
		r.images = append(r.images, images...)
		if body.Node.Kind == yaml.MappingNode {
			for _, key := range body.Get("metadata", "labels").Keys() {
				r.labels[key] = body.Get("metadata", "labels", key).Text()
			}
			r.schemaPatched = r.schemaPatched || body.Get("spec", "versions").Exists()
			r.opaque = r.opaque || entry.Get("options").Exists()
			r.writers = append(r.writers, mergeWriter(body))
		}
		for _, operation := range body.Items() {
			steps, value := pointerSteps(operation.Get("path").Text()), operation.Get("value").Text()
			switch {
			case slices.Equal(steps, []string{"metadata", "name"}):
				r.names = append(r.names, value)
				demand(r) // It may be copied from elsewhere.
			case slices.Equal(steps, []string{"metadata", "namespace"}):
				r.namespaces = append(r.namespaces, value)
			case len(steps) > 0 && steps[len(steps)-1] == "image":
				r.images = append(r.images, model.NewImage(model.Site{}, value).Repository)
			case len(steps) == 0, slices.Equal(steps, []string{"metadata"}), steps.HasPrefix("metadata", "labels"), steps.HasPrefix("kind"), steps.HasPrefix("apiVersion"):
				r.opaque = true
			}
			r.schemaPatched = r.schemaPatched || !steps.HasPrefix("metadata") && !steps.HasPrefix("spec", "conversion") || operation.Get("from").Exists()
			r.writers = append(r.writers, operationWriter(operation, steps))
		}
	}
}

func mergeWriter(body yamldoc.Cursor) writer {
	return func(built *model.Object, p model.Path) written {
		// A patch repeats these only to say what it patches.
		if p[0] == "apiVersion" || p[0] == "kind" || p.HasPrefix("metadata", "name") || p.HasPrefix("metadata", "namespace") {
			return written{}
		}
		found, steps := body.Follow(built.Root(), p)
		isKey := steps == len(p) && steps > 1 && slices.Contains(model.ListKeys, p[steps-1]) && isIndex(p[steps-2])
		return written{lines: found.Lines(steps == len(p)), steps: steps, partly: isKey}
	}
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

func pointerSteps(pointer string) model.Path {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = pointerUnescapes.Replace(step)
	}
	return steps
}

// appended reports whether a value that a patch appends to a list is the given element of it.
// A masked element can only be the value that the list otherwise lacks.
func appended(value yamldoc.Cursor, list, element model.Node) bool {
	return value.Resembles(element) || secret.HasMarker(element.Text()) && value.Text() != "" && !slices.ContainsFunc(list.Items(), value.Resembles)
}

// operationWriter follows one operation of a JSON patch.
func operationWriter(operation yamldoc.Cursor, steps model.Path) writer {
	value := operation.Get("value")
	return func(built *model.Object, p model.Path) written {
		switch n := len(steps); {
		case n == 0 || operation.Get("op").Text() == "test":
			return written{}
		case len(p) < n && steps.HasPrefix(p...):
			return written{lines: operation.Span(), steps: len(p)}
		case len(p) < n || !p.HasPrefix(steps[:n-1]...):
			return written{}
		case steps[n-1] == "-" && !appended(value, built.Get(p[:n-1]...), built.Get(p[:n]...)), steps[n-1] != "-" && steps[n-1] != p[n-1]:
			return written{}
		case !value.Exists() && isIndex(p[n-1]):
			return written{} // The index of a removed element now belongs to the next one.
		case !value.Exists():
			return written{lines: operation.Span(), steps: len(p)}
		default:
			found, further := value.Follow(built.Get(p[:n]...), p[n:])
			return written{lines: found.Lines(n+further == len(p)), steps: n + further}
		}
	}
}
