// Package helmfile reads the releases of a helmfile, for one environment. It runs no program and no secret back end.
package helmfile

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/gotmpl"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/yamldoc"
)

// The limits of one helmfile, whose bases can form a cycle.
const (
	maxBases = 32
	// maxBlocks counts the environments, bases and values at the top of one file.
	maxBlocks       = 100
	maxEnvironments = 256
	maxReleases     = 2000
)

// Is reports whether a file is a helmfile with releases.
func Is(files *tree.Tree, name string) bool {
	text, _ := files.Text(name)
	has := func(key string) bool {
		return bytes.HasPrefix(text, []byte(key)) || bytes.Contains(text, []byte("\n"+key))
	}
	return has("releases:") && !has("apiVersion:") && !layout.Ignored(name) && (layout.HasWord(name, "helmfile", "helmfiles") || has("repositories:") && bytes.Contains(text, []byte(" chart:")))
}

var (
	// What decides the environment is read before the file is rendered with it.
	setUpBlock = regexp.MustCompile(`(?m)^(?:environments|bases|values):.*\n(?:(?:[ \t#].*|-(?: .*)?|)\n)*`)
	action     = regexp.MustCompile(`\{\{.*?\}\}`)
	ownName    = regexp.MustCompile(`\{\{-?\s*\.Environment\.Name\s*-?\}\}`)
)

// setUp returns the environments, bases and values of a helmfile and its bases, on their own lines. Bases come first.
func setUp(env format.Env, file, environment string) (blocks []model.Node) {
	for files, i := []string{file}, 0; i < len(files); i++ {
		text, _ := env.Tree.Text(files[i])
		text = append(slices.Clip(text), '\n')
		var own []model.Node
		for _, span := range setUpBlock.FindAllIndex(text, maxBlocks) {
			block := action.ReplaceAll(ownName.ReplaceAllLiteral(text[span[0]:span[1]], []byte(environment)), []byte(model.UnknownText))
			docs, _ := yamldoc.Parse(append(bytes.Repeat([]byte("\n"), bytes.Count(text[:span[0]], []byte("\n"))), block...))
			for _, doc := range docs {
				own = append(own, doc.In(files[i]).Values())
				for _, base := range own[len(own)-1].Get("bases").Items() {
					if name := path.Join(path.Dir(file), base.Text()); len(files) <= maxBases && !slices.Contains(files, name) {
						files = append(files, name)
					}
				}
			}
		}
		blocks = append(own, blocks...)
	}
	return blocks
}

// Environments returns those that a helmfile defines, or else only "", which is the default. That also stands for too many.
func Environments(env format.Env, file string) []string {
	if names := environmentsIn(setUp(env, file, "default")); len(names) > 0 && len(names) <= maxEnvironments {
		return names
	}
	return []string{""}
}

func environmentsIn(blocks []model.Node) []string {
	names := map[string]bool{}
	for _, block := range blocks {
		for name := range block.Get("environments").Fields() {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// state is one helmfile in one environment.
type state struct {
	ctx    context.Context
	env    format.Env
	target *model.Target
	// values are the layers of the environment's. partial is set when some are not known.
	values  []model.Node
	partial bool
	docs    []model.Node
	// bases counts those that have been named.
	bases int
	err   error
}

// Read returns an object for each release of the target's helmfile, and a source for each whose chart is in the repository.
func Read(ctx context.Context, env format.Env, target *model.Target) ([]*model.Object, []deploy.Source, error) {
	s := &state{ctx: ctx, env: env, target: target}
	blocks := setUp(env, target.Path, s.environment())
	for _, from := range [][]string{{"values"}, {"environments", s.environment(), "values"}} {
		for _, block := range blocks {
			layers, partial := s.layers(block.Get(from...), nil)
			s.values, s.partial = append(s.values, layers...), s.partial || partial || block.Get("environments", s.environment(), "secrets").Exists()
		}
	}
	if s.load(target.Path); s.isTooLarge(blocks) {
		return nil, nil, s.err
	}
	target.Miss(model.Gap{
		Code: model.NotApplied, ID: "helmfile", Covers: model.SilentEdits, Quiet: true,
		Reason: "of a helmfile, only the releases, their values and the environments are worked out",
	})
	var objects []*model.Object
	var sources []deploy.Source
	for _, doc := range s.docs {
		for _, entry := range doc.Get("releases").Items() {
			if o, source := s.release(entry); o != nil {
				objects, sources = append(objects, o), append(sources, source...)
			}
		}
	}
	return objects, sources, s.err
}

// isTooLarge records the limit that the helmfile passes, if any.
func (s *state) isTooLarge(blocks []model.Node) bool {
	releases := 0
	for _, doc := range s.docs {
		releases += len(doc.Get("releases").Items())
	}
	switch {
	case s.bases > maxBases:
		s.target.Skip(model.Limit, model.Everything, "it has more than %d bases, or they name each other", maxBases)
	case releases > maxReleases:
		s.target.Skip(model.Limit, model.Everything, "it has more than %d releases", maxReleases)
	case len(environmentsIn(blocks)) > maxEnvironments:
		s.target.Skip(model.Limit, model.Everything, "it has more than %d environments", maxEnvironments)
	default:
		return false
	}
	return true
}

func (s *state) environment() string { return cmp.Or(s.target.Variant, "default") }

func (s *state) join(name string) string { return path.Join(path.Dir(s.target.Path), name) }

// render returns nil for a text that fails. Files are read from dir.
func (s *state) render(text, dir string, release map[string]any) *string {
	if !strings.Contains(text, "{{") {
		return &text
	}
	values := helm.Merge(s.values)
	outputs, err := gotmpl.Run(s.ctx, s.env, s.target, gotmpl.Job{Texts: []string{text}, Dir: dir, Data: map[string]any{
		"Values": values, "StateValues": values, "Environment": map[string]any{"Name": s.environment(), "Values": values}, "Release": release,
	}})
	if s.err = cmp.Or(s.err, err); err != nil {
		return nil
	}
	return outputs[0][0]
}

// documents reads a file, and renders it first if it is a template. It is false when that fails.
func (s *state) documents(file string, isTemplate bool, release map[string]any) ([]model.Node, bool) {
	s.target.Files = append(s.target.Files, file)
	docs, err := s.env.YAML(file)
	var trace *helm.Trace
	if text, _ := s.env.Tree.Text(file); isTemplate && text != nil {
		output := s.render(string(text), path.Dir(file), release)
		if output == nil {
			return nil, false
		}
		var fault *yamldoc.Error
		if docs, fault = yamldoc.Parse([]byte(*output)); fault != nil {
			return nil, false
		}
		trace = helm.NewTrace(s.env, file, *output, s.values)
	} else if format.Record(s.target, file, err); err != nil {
		return nil, false
	}
	nodes := make([]model.Node, len(docs))
	for i, doc := range docs {
		if nodes[i] = doc.In(file).Values(); trace != nil {
			nodes[i].At.Object.Origins = trace.Of(nodes[i].At.Object.Origins)
		}
		s.env.Secrets.Learn(nodes[i].Value)
	}
	return nodes, true
}

// oldTemplate finds what only renders as a whole, as every helmfile did before version 1.
var oldTemplate = regexp.MustCompile(`(?m)^[^"'#\n]*(^|: |- )\s*\{\{`)

func (s *state) load(file string) {
	text, _ := s.env.Tree.Text(file)
	docs, ok := s.documents(file, path.Ext(file) == ".gotmpl" || oldTemplate.Match(text), nil)
	if !ok {
		s.target.Skip(model.Unrendered, model.Everything, "`%s` does not render with what the repository gives it", file)
	}
	for _, doc := range docs {
		s.docs = append(s.docs, doc)
		bases := doc.Get("bases").Items()
		s.bases += len(bases)
		for _, base := range bases {
			if s.bases > maxBases {
				return
			}
			s.load(s.join(base.Text()))
		}
	}
}

// layers reads a list of values, each of which is a map or a file. partial is set when one is not known.
func (s *state) layers(list model.Node, release map[string]any) (layers []model.Node, partial bool) {
	for _, entry := range list.Items() {
		if entry.Text() == "" {
			layers = append(layers, entry)
			continue
		}
		file := s.join(*cmp.Or(s.render(entry.Text(), s.join("."), release), new(model.UnknownText)))
		docs, ok := s.documents(file, path.Ext(file) == ".gotmpl", release)
		if layers, partial = append(layers, docs...), partial || !ok; !ok && s.env.Tree.IsFile(file) {
			s.target.SkipFile(model.Unrendered, file, "`%s` does not render with what the repository gives it", file)
		}
	}
	return layers, partial
}

// setting returns the last value that any of the files gives a field.
func (s *state) setting(steps ...string) (n model.Node) {
	for _, doc := range s.docs {
		if found := doc.Get(steps...); found.Exists() {
			n = found
		}
	}
	return n
}

// release returns nil for a release that is turned off.
func (s *state) release(entry model.Node) (*model.Object, []deploy.Source) {
	from := []model.Node{entry}
	for _, name := range slices.Concat(entry.Each("inherit", "*", "template"), s.setting("defaultInherit").Items(), []model.Node{s.setting("defaultInherit")}) {
		from = append(from, s.setting("templates", name.Text()))
	}
	release := map[string]any{"Labels": entry.Get("labels").Value}
	field := func(name string) model.Node {
		n := from[max(0, slices.IndexFunc(from, func(n model.Node) bool { return n.Get(name).Exists() }))].Get(name)
		if text, isText := n.Value.(string); isText {
			n.Value = *cmp.Or(s.render(text, s.join("."), release), new(model.UnknownText))
		}
		return n
	}
	name := field("name").Text()
	release["Name"] = name
	namespace := field("namespace").Text()
	release["Namespace"] = namespace
	condition := model.Node{Value: helm.Merge(s.values)}.Get(strings.Split(field("condition").Text(), ".")...)
	if name == "" || field("installed").Text() == "false" || field("installedTemplate").Text() == "false" || condition.Text() == "false" {
		return nil, nil
	}
	chart := helm.Ref{Name: field("chart"), Version: field("version")}
	release["Chart"], chart.Folders = chart.Name.Text(), []string{s.join(chart.Name.Text())}
	for _, doc := range s.docs {
		for _, repository := range doc.Get("repositories").Items() {
			if inside, ok := strings.CutPrefix(chart.Name.Text(), repository.Get("name").Text()+"/"); ok {
				chart.URL, chart.Folders, chart.Path = repository.Get("url").Text(), nil, inside
				if repository.Get("oci").True() {
					chart.URL = "oci://" + strings.TrimPrefix(chart.URL, "oci://")
				}
			}
		}
	}
	if strings.HasPrefix(chart.Name.Text(), "oci://") {
		chart.URL = chart.Name.Text()
	}
	install := helm.Release{Name: name, Namespace: namespace, Partial: s.partial || field("secrets").Exists() || field("valuesTemplate").Exists()}
	for _, n := range slices.Backward(from) {
		layers, partial := s.layers(n.Get("values"), release)
		install.Values, install.Partial = append(install.Values, layers...), install.Partial || partial
	}
	all := slices.Clone(install.Values)
	for _, list := range []string{"set", "setString"} {
		for _, set := range field(list).Items() {
			value := set.Get("value")
			if !value.Exists() {
				value.Value = model.UnknownText
			}
			install.Sets = append(install.Sets, helm.Set{Path: set.Get("name").Text(), Value: value, AsText: list == "setString"})
			all = append(all, install.Sets[len(install.Sets)-1].Layer())
		}
	}
	dir, isLocal := chart.Find(s.env)
	if isLocal || chart.CanFetch(s.env) {
		all = nil
	}
	o := helm.StandIn(name, chart, all)
	// The other fields, such as hooks and needs, are shown as they are written.
	settings := helm.Merge([]model.Node{entry})
	maps.DeleteFunc(settings, func(key string, _ any) bool {
		return slices.Contains([]string{"name", "chart", "version", "values", "set", "setString"}, key)
	})
	o.Namespace, o.Body["release"] = namespace, settings
	if !isLocal && chart.CanFetch(s.env) {
		o.ID = o.Kind + "/" + namespace + "/" + name
		return o, []deploy.Source{{
			Tool: deploy.Helmfile, Owner: o, At: entry, Chart: chart, Namespace: namespace, Release: install, Prunes: true, Given: append(slices.Clone(install.Values), entry),
		}}
	} else if !isLocal {
		return o, nil
	}
	o.Kind = string(deploy.Helmfile)
	o.ID = o.Kind + "/" + namespace + "/" + name
	return o, []deploy.Source{{
		Tool: deploy.Helmfile, Owner: o, At: o.Root(), Path: model.Node{At: o.Get("spec", "chart").At, Value: dir},
		Namespace: namespace, Release: install, Prunes: true, Given: append(slices.Clone(install.Values), entry),
	}}
}
