package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
)

// resource is an authored object on its way through an overlay's layers.
type resource struct {
	group, version, kind string
	// names and namespaces hold the authored value first and the current one last.
	names, namespaces []string
	labels            map[string]string
	// images holds the current repository of each of its images.
	images []string
	// top is the document, or the entry that generates it.
	top       yamldoc.Cursor
	body      model.Node
	generated bool
	// schemaPatched is set when a patch may reach a CustomResourceDefinition's versions, and withheld when kustomize does not see them.
	schemaPatched, withheld bool
	// template locates the values of a resource that a chart rendered.
	template model.Origins
	// opaque is set once a step may have changed it in a way that the walk does not follow.
	opaque bool
	// demands counts the steps so far that could not do without it.
	demands int
	writers []writer
}

// writer says how far down a path of the built object one step of the build writes, and on which lines.
type writer func(built *model.Object, path model.Path) written

type written struct {
	lines source.Range
	steps int
	// partly is set when earlier writers still show in the value, as an image's name does under a new tag.
	partly bool
}

func newResource(top yamldoc.Cursor, body map[string]any) *resource {
	root := model.Node{Value: body}
	r := &resource{
		kind: top.Get("kind").Text(), version: top.Get("apiVersion").Text(), top: top, body: root,
		names:      []string{top.Get("metadata", "name").Text()},
		namespaces: []string{top.Get("metadata", "namespace").Text()},
		labels:     root.Get("metadata", "labels").Strings(),
	}
	if group, version, found := strings.Cut(r.version, "/"); found {
		r.group, r.version = group, version
	}
	if r.kind != "CustomResourceDefinition" {
		r.images = imagesIn(top)
	}
	return r
}

func imagesIn(c yamldoc.Cursor) []string {
	var images []string
	for _, key := range c.Keys() {
		if text := c.Get(key).Text(); key == "image" && text != "" {
			images = append(images, model.NewImage(model.Site{}, text).Repository)
		} else if text == "" {
			images = append(images, imagesIn(c.Get(key))...)
		}
	}
	for _, item := range c.Items() {
		images = append(images, imagesIn(item)...)
	}
	return images
}

func (r *resource) name() string { return r.names[len(r.names)-1] }

// hashed reports whether an authored object asks for a hash in its name, as a generated one gets.
func (r *resource) hashed() bool {
	return r.body.Get("metadata", "annotations", "internal.config.kubernetes.io/needsHashSuffix").Exists()
}

func (r *resource) namespace() string { return r.namespaces[len(r.namespaces)-1] }

// selectedBy reports whether a patch's target selects the resource. kustomize reads each field as an anchored
// regular expression, and accepts the authored name and namespace as well as the current ones.
func (r *resource) selectedBy(target yamldoc.Cursor) bool {
	matches := func(field string, values ...string) bool {
		pattern := target.Get(field).Text()
		if pattern == "" || slices.Contains(values, pattern) {
			return true
		}
		if regexp.QuoteMeta(pattern) == pattern {
			return false
		}
		expr, err := regexp.Compile("^(?:" + pattern + ")$")
		return err == nil && slices.ContainsFunc(values, expr.MatchString)
	}
	namespaces := r.namespaces
	if slices.Contains(namespaces, "") {
		namespaces = append(slices.Clip(namespaces), "default")
	}
	if !matches("kind", r.kind) || !matches("group", r.group) || !matches("version", r.version) ||
		!matches("name", r.names...) || !matches("namespace", namespaces...) {
		return false
	}
	selector, err := labels.Parse(target.Get("labelSelector").Text())
	return err != nil || selector.Matches(labels.Set(r.labels))
}

// origins is the model.Origins of a built object.
type origins struct {
	*resource
	built *model.Object
}

// Locate asks the writers from the last to the first. The last one to write a scalar decides it,
// while a map or a list is the work of all who wrote into it.
func (o origins) Locate(path model.Path) []source.Range {
	nearest := written{lines: o.top.Range()}
	if !o.generated {
		found, steps := o.top.Follow(o.built.Root(), path)
		nearest = written{lines: found.Lines(steps == len(path) && steps > 0), steps: steps}
	}
	authored, own := nearest, []source.Range{nearest.lines}
	if o.template != nil {
		own = o.template.Locate(path)
	}
	if len(path) == 0 {
		return own
	}
	value := o.built.Get(path...)
	var ranges []source.Range
	for _, write := range slices.Backward(o.writers) {
		w := write(o.built, path)
		if w.steps == len(path) {
			ranges = append(ranges, w.lines)
			if !w.partly && (value.Text() != "" || !value.Exists()) {
				return ranges
			}
		} else if w.steps > nearest.steps {
			nearest = w
		}
	}
	switch {
	case authored.steps == len(path), len(ranges) == 0 && nearest == authored:
		return append(ranges, own...)
	case len(ranges) == 0:
		return []source.Range{nearest.lines}
	default:
		return ranges
	}
}

func (o origins) written(path model.Path) model.Value {
	found, steps := o.top.Follow(o.built.Root(), path)
	if steps < len(path) || o.generated || o.template != nil {
		return model.Value{}
	}
	return model.NewValue(model.Anchor("written/"+o.built.Identity(), found.Range()), found.Text(), nil)
}
