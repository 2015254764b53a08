package deploy

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/gotmpl"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
)

// Sets turns the ApplicationSets of one target into Applications.
type Sets struct {
	Env    format.Env
	Target *model.Target
	// IsOwn reports whether a repository, in which a generator searches for some patterns, is this one.
	IsOwn func(repository string, patterns []string) bool
}

// expansion is the work on one ApplicationSet.
type expansion struct {
	Sets
	ctx  context.Context
	set  *model.Object
	isGo bool
	// unknowns are the parts that could not be worked out.
	unknowns []model.Node
	// produced and filled count towards maxParams and maxFilled.
	produced, filled int
	err              error
}

// Generate returns the Applications of an object, if it is an ApplicationSet. A generator that needs a cluster or an API
// gives one, in which its parameters stay as they are written.
func (s Sets) Generate(ctx context.Context, set *model.Object) ([]*model.Object, error) {
	if set.Kind != "ApplicationSet" || set.Group() != "argoproj.io" {
		return nil, nil
	}
	spec := set.Get("spec")
	e := &expansion{Sets: s, ctx: ctx, set: set, isGo: spec.Get("goTemplate").True()}
	var all []params
	for _, generator := range spec.Get("generators").Items() {
		all = append(all, e.generate(generator, params{})...)
	}
	if len(all) > maxApplications {
		s.Target.Skip(model.Limit, model.AnyObject, "ApplicationSet `%s` generates more than %d Applications", set.Name, maxApplications)
		return nil, e.err
	}
	var apps []*model.Object
	for i := 0; i < len(all) && !e.isSpent(); i++ {
		if app := e.application(all[i]); app != nil {
			apps = append(apps, app)
		} else {
			e.unknowns = append(e.unknowns, spec)
		}
	}
	if e.isSpent() {
		s.Target.Skip(model.Limit, model.AnyObject, "ApplicationSet `%s` has too many combinations, or too much text, to work out", set.Name)
		return nil, e.err
	}
	if len(e.unknowns) > 0 {
		s.Target.Miss(model.Gap{
			Code: model.NotApplied, ID: "generators/" + set.Name, Covers: model.GivenEdits, Given: e.unknowns, Quiet: true,
			Reason: fmt.Sprintf("ApplicationSet `%s` needs a cluster, an API or another repository to say what it generates", set.Name),
		})
	}
	return apps, e.err
}

func (e *expansion) application(p params) *model.Object {
	spec := e.set.Get("spec")
	g := &generated{params: p, templates: slices.Concat(p.templates, spec.Each("template"))}
	var layers []model.Node
	for _, template := range slices.Backward(g.templates) {
		layers = append(layers, e.fill(withoutBlanks(template), p))
	}
	if patch := spec.Get("templatePatch"); patch.Exists() {
		filled := e.fill(patch, p)
		if docs, fault := yamldoc.Parse([]byte(filled.Text())); fault != nil || strings.Contains(filled.Text(), "{{") {
			e.unknowns = append(e.unknowns, patch)
		} else if len(docs) > 0 {
			g.patch = model.Node{At: patch.At, Value: docs[0].AsKubectl()}
			layers = append(layers, g.patch)
		}
	}
	body := helm.Merge(layers)
	body["apiVersion"], body["kind"] = e.set.APIVersion, "Application"
	app := manifest.NewObject(body)
	if app != nil {
		app.Namespace, app.Generator, app.Guessed, app.Origins = e.set.Namespace, e.set, p.guessed, g
	}
	return app
}

// withoutBlanks drops the empty texts and maps that a generator's template must spell out, and that override nothing.
func withoutBlanks(n model.Node) model.Node {
	if _, isMap := n.Value.(map[string]any); !isMap || n.FieldName() == "valuesObject" {
		return n
	}
	fields := map[string]any{}
	for name, field := range n.Fields() {
		if field.Value != "" {
			fields[name] = withoutBlanks(field).Value
		}
	}
	return model.Node{At: n.At, Value: fields}
}

var (
	// plainAction is a parameter in either syntax, and nothing more.
	plainAction = regexp.MustCompile(`\{\{\s*\.?([\w\[\]./-]+)\s*\}\}`)
	parameter   = regexp.MustCompile(`[\w.\[\]-]*\w\]?`)
)

// fill returns a copy of a value with its templates rendered. What cannot be rendered stays as it is.
func (e *expansion) fill(n model.Node, p params) model.Node {
	filled := map[string]string{}
	job := gotmpl.Job{Open: p.open}
	rewrite(n.Value, func(text string) string {
		if _, done := filled[text]; done || !strings.Contains(text, "{{") {
			return text
		}
		// Most actions only name a parameter, and need no worker.
		isPlain := !strings.Contains(plainAction.ReplaceAllString(text, ""), "{{")
		filled[text] = plainAction.ReplaceAllStringFunc(text, func(action string) string {
			value := p.get(plainAction.FindStringSubmatch(action)[1])
			if e.filled += len(value.Text()); e.isSpent() {
				return ""
			} else if value.Text() != "" || value.Value == "" {
				return value.Text()
			}
			isPlain = isPlain && !value.Exists() && strings.Contains(action, ".")
			return action
		})
		if e.isGo && !isPlain {
			job.Texts, filled[text] = append(job.Texts, text), text
		}
		return text
	})
	if len(job.Texts) > 0 && len(p.layers) > 0 {
		layers := slices.Clone(p.layers)
		slices.Reverse(layers)
		job.Data = helm.Merge(layers)
		slices.Sort(job.Texts)
		outputs, err := gotmpl.Run(e.ctx, e.Env, e.Target, job)
		for i := 0; err == nil && i < len(job.Texts); i++ {
			filled[job.Texts[i]] = *cmp.Or(outputs[0][i], &job.Texts[i])
			e.filled += len(filled[job.Texts[i]])
		}
		e.err = cmp.Or(e.err, err)
	}
	return model.Node{At: n.At, Value: rewrite(n.Value, func(text string) string {
		if result, ok := filled[text]; ok {
			return result
		}
		return text
	})}
}

// rewrite returns a copy of a value with each text and key replaced.
func rewrite(value any, replace func(string) string) any {
	switch v := value.(type) {
	case string:
		return replace(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = rewrite(item, replace)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, field := range v {
			fields[replace(name)] = rewrite(field, replace)
		}
		return fields
	default:
		return value
	}
}

// generated is the Origins of an Application that an ApplicationSet makes.
type generated struct {
	params params
	// templates has the one that wins first.
	templates []model.Node
	patch     model.Node
}

// sites returns the parameters that a value is made of, the last first, and then its place in the template.
func (g *generated) sites(path model.Path) []model.Site {
	// A path can lead on into a text that is taken apart, as an image is.
	for n := range path {
		if slices.ContainsFunc(g.templates, func(t model.Node) bool { return t.Get(path[:n]...).Text() != "" }) {
			path = path[:n]
			break
		}
	}
	if len(path) > 0 && g.patch.Get(path...).Text() != "" {
		return []model.Site{g.patch.At}
	}
	written := g.templates[len(g.templates)-1].Get(path...)
	if i := slices.IndexFunc(g.templates, func(t model.Node) bool { return t.Get(path...).Text() != "" }); i >= 0 {
		written = g.templates[i].Get(path...)
	}
	var sites []model.Site
	for _, action := range slices.Backward(undecided.FindAllString(written.Text(), -1)) {
		for _, name := range parameter.FindAllString(action, -1) {
			if value := g.params.get(strings.TrimPrefix(name, ".")); value.Exists() {
				sites = append(sites, value.At)
			}
		}
	}
	return append(sites, written.At)
}

func (g *generated) Locate(path model.Path) []source.Range {
	var ranges []source.Range
	for _, site := range g.sites(path) {
		ranges = append(ranges, site.Locate()...)
	}
	return ranges
}

// Written returns where in its ApplicationSet a value of a generated Application is decided. Any other site stays as it is.
func Written(at model.Site) model.Site {
	if at.Object == nil || at.Object.Generator == nil {
		return at
	}
	g, _ := at.Object.Origins.(*generated)
	sites := g.sites(at.Path)
	if i := slices.IndexFunc(sites, func(s model.Site) bool { return s.Object == at.Object.Generator && slices.Contains(s.Path, "elements") }); i >= 0 {
		return sites[i]
	}
	return sites[len(sites)-1]
}

// Unsettled returns a copy of a value with unknown text in place of each parameter or variable that was not filled in,
// so that a chart does not take it for a template. It is false when there is none.
func Unsettled(n model.Node) (model.Node, bool) {
	found := false
	value := rewrite(n.Value, func(text string) string {
		found = found || undecided.MatchString(text)
		return undecided.ReplaceAllLiteralString(text, model.UnknownText)
	})
	return model.Node{At: n.At, Value: value}, found
}
