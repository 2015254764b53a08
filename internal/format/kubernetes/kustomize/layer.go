package kustomize

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/yamldoc"
)

// maxLayers bounds the kustomizations of one overlay, since a diamond of bases doubles them at every level.
const maxLayers = 5000

// overlay walks an overlay's kustomizations in the order that kustomize does, without building anything.
// kustomize cannot say which line wrote a value or that a patch matched nothing; this walk can.
// It also takes out whatever kustomize would fetch or run.
type overlay struct {
	ctx    context.Context
	env    format.Env
	target *model.Target
	// root is the overlay's own kustomization, and rendered are further objects that it takes in.
	root     *File
	rendered []*model.Object

	layers  []*layer
	read    map[string]bool
	served  map[string][]byte
	entries []entry
	patches []patch
	// standIns are objects for what the build leaves out, such as remote charts.
	standIns []*model.Object
	// misfit is the entry of the patch that failed the build, and dropped holds those of earlier attempts.
	// Each has its refusal, which is nil where the patch may need a part that was left out.
	misfit  *yaml.Node
	refusal *model.Fault
	dropped map[*yaml.Node]*model.Fault
	hasSOPS bool
	// err is a failure that must stop the whole run.
	err error
	// gaps holds the place, among the target's gaps, of each part left out so far that could have supplied any object.
	gaps []int
}

func newOverlay(ctx context.Context, env format.Env, target *model.Target, root *File) *overlay {
	return &overlay{ctx: ctx, env: env, target: target, root: root, read: map[string]bool{}, served: map[string][]byte{}}
}

// layer is one kustomization on the way.
type layer struct {
	*overlay
	*File
	resources []*resource
	// parts are the entries of its list of resources.
	parts []*part
	// gapsBefore tells this layer's gaps from those of its siblings.
	gapsBefore int
	// edits replace fields of the kustomization as kustomize will read it.
	edits map[string][]any
}

// layer returns the resources of a folder. A component works on those that it inherits.
func (o *overlay) layer(f *File, inherited []*resource, above []string) []*resource {
	o.read[f.Path] = true
	if f.Err != nil {
		format.Record(o.target, f.Path, f.Err)
		o.target.Abandon()
		return inherited
	}
	if len(o.layers) == maxLayers {
		o.target.Skip(model.Limit, model.Everything, "it includes more than %d kustomizations", maxLayers)
		return inherited
	}
	l := &layer{overlay: o, File: f, resources: inherited, gapsBefore: len(o.gaps), edits: map[string][]any{}}
	if o.layers = append(o.layers, l); f.IsComponent() {
		l.gapsBefore = 0
	}
	above = append(slices.Clip(above), f.Dir)

	l.include("resources", above)
	l.include("bases", above)
	if f == o.root {
		l.takeIn(o.rendered)
	}
	l.inflateCharts()
	l.generate("configMapGenerator", "ConfigMap")
	l.generate("secretGenerator", "Secret")
	l.plugins("generators")
	l.include("components", above)
	l.transform()
	l.plugins("transformers")
	l.plugins("validators")
	for _, field := range []string{"crds", "configurations"} {
		l.keep(field, func(c yamldoc.Cursor) bool { return l.available(c, c.Text()) })
	}
	l.rewrite()
	return l.resources
}

// keep visits a list of the kustomization, and takes out the entries for which visit returns false.
func (l *layer) keep(field string, visit func(yamldoc.Cursor) bool) {
	l.replace(field, func(c yamldoc.Cursor, _ any) ([]any, bool) { return nil, !visit(c) })
}

// replace visits a list of the kustomization, and swaps an entry for others when visit returns true.
func (l *layer) replace(field string, visit func(c yamldoc.Cursor, value any) ([]any, bool)) {
	values, _ := l.value[field].([]any)
	kept, edited := []any{}, false
	for i, c := range l.top.Get(field).Items() {
		if others, swap := visit(c, values[i]); swap {
			kept, edited = append(kept, others...), true
		} else {
			kept = append(kept, values[i])
		}
	}
	if edited {
		l.edits[field] = kept
	}
}

func (l *layer) rewrite() {
	schema := l.top.Get("openapi", "path")
	dropSchema := schema.Exists() && !l.available(schema, schema.Text())
	if len(l.edits) == 0 && !dropSchema && !l.amended {
		return
	}
	value := maps.Clone(l.value)
	for field, list := range l.edits {
		value[field] = list
	}
	if dropSchema {
		delete(value, "openapi")
	}
	if !l.top.Get("resources").Exists() && l.edits["resources"] == nil {
		value["resources"] = []any{} // kustomize refuses a kustomization that the edits left empty.
	}
	l.served[l.Path], _ = json.Marshal(value) // Parsed YAML always marshals.
}

// available reports whether a path that the kustomization names can be read. When not, it records why.
func (l *layer) available(at yamldoc.Cursor, text string) bool {
	if isRemote(text) {
		l.leaveOut(remoteGap(at, text))
		return false
	}
	name := l.join(text)
	if l.env.Tree.IsDir(name) {
		return true
	}
	_, err := l.env.Tree.ReadFile(name)
	switch {
	case isUnreadable(err):
		l.read[name] = true
		l.leaveOut(model.Gap{Code: model.Unreadable, ID: name, At: source.At(name, 1), Hides: model.OneFile, Covers: model.GivenEdits, Reason: err.Error()})
	case errors.Is(err, fs.ErrNotExist) && l.env.GitIgnores(name):
		l.leaveOut(model.Gap{Code: model.Unreadable, ID: name, At: at.Range(), Covers: model.GivenEdits, Reason: "`" + name + "` is not committed, because .gitignore names it"})
	case errors.Is(err, fs.ErrNotExist):
		l.read[name] = true
		l.missing(at, text, name)
	default:
		l.read[name] = true
		if !tree.Within(l.Dir, name) && !tree.IsMounted(name) {
			l.target.Kustomize = append(l.target.Kustomize, model.KustomizeEntry{
				At: model.Anchor("outside/"+path.Base(name), at.Range()), Field: "outside", Selects: text, Status: model.StatusFound,
			})
		}
	}
	return err == nil
}

func (l *layer) missing(at yamldoc.Cursor, text, name string) {
	fault := model.Fault{
		At: model.Anchor("path/"+text, at.Range()), Tool: "kustomize",
		Cause: fmt.Sprintf("`%s` names `%s`, which does not exist.", at.File, text),
		Fix:   "Correct the path, or add the file.",
	}
	var siblings []string
	for _, sibling := range l.env.Tree.List(path.Dir(name)) {
		siblings = append(siblings, path.Base(sibling))
	}
	if twin := suggest.NearTwin(path.Base(name), siblings); twin != "" {
		fault.Fix = fmt.Sprintf("Did you mean `%s`?", path.Join(path.Dir(text), twin))
	} else if up := path.Join("..", text); FileIn(l.env.Tree, l.join(up)) != "" {
		fault.Fix = fmt.Sprintf("Did you mean `%s`?", up)
	}
	l.leaveOut(l.refuse(fault))
}

func (l *layer) include(field string, above []string) {
	l.keepFetching(field, func(c yamldoc.Cursor, text string) bool {
		if text == "" || !l.available(c, text) {
			return false
		}
		name, _ := l.env.Tree.Resolve(l.join(text))
		fault := model.Fault{At: model.Anchor("path/"+c.Text(), c.Range()), Tool: "kustomize"}
		before := len(l.resources)
		switch {
		case !l.env.Tree.IsDir(name):
			if _, err := l.env.YAML(name); err != nil && !errors.Is(err, yamldoc.ErrTooMany) {
				unparsed := &model.Target{}
				format.Record(unparsed, name, err)
				l.leaveOut(l.refuse(unparsed.Faults[0]))
				return false
			}
			l.resources = append(l.resources, l.resourcesOf(name)...)
		case FileIn(l.env.Tree, name) == "":
			fault.Cause = fmt.Sprintf("`%s` names the folder `%s`, which has no kustomization.yaml.", c.File, c.Text())
			fault.Fix = "Add a kustomization.yaml there, or list the folder's files one by one."
			l.leaveOut(l.refuse(fault))
			return false
		case slices.Contains(above, name):
			fault.Cause = fmt.Sprintf("`%s` includes itself through `%s`.", name, l.Path)
			l.target.Fail(fault)
		case field == "components":
			l.resources = l.layer(Read(l.env, name), l.resources, above)
		default:
			l.resources = append(l.resources, l.layer(Read(l.env, name), nil, above)...)
		}
		if field == "resources" {
			added := slices.Clone(l.resources[before:])
			l.parts = append(l.parts, &part{text: text, name: name, resources: added, demands: demandsOn(added)})
		}
		return true
	})
}

// documents parses a file that the build will read. A file that does not parse ends the build here,
// which also keeps alias bombs away from kustomize.
func (o *overlay) documents(name string) []yamldoc.Doc {
	docs, err := o.env.YAML(name)
	if err != nil {
		format.Record(o.target, name, err)
		o.target.Abandon()
	}
	return docs
}

func (o *overlay) resourcesOf(name string) []*resource {
	var resources []*resource
	for _, doc := range o.documents(name) {
		manifest.Unwrap(doc.In(name), doc.Value, func(top yamldoc.Cursor, body map[string]any) {
			resources = append(resources, newResource(top, body))
		})
	}
	return resources
}

// findLeftOut reads the manifests that lie beside the overlay's kustomizations without being part of it.
func (o *overlay) findLeftOut() {
	seen := map[string]bool{}
	for _, f := range o.layers {
		for _, name := range o.env.Tree.List(f.Dir) {
			if !f.generated && !o.read[name] && !seen[name] && source.IsYAML(name) {
				seen[name] = true
				docs, _ := o.env.YAML(name) // Nothing builds it, so its faults harm nobody.
				for _, object := range manifest.Objects(name, docs) {
					object.ID, object.Body = "left-out/"+object.Kind+"/"+object.Name, nil
					o.target.LeftOut = append(o.target.LeftOut, object)
				}
			}
		}
	}
}
