// Package helm renders the charts that a repository holds, and stands in for those that it only names.
package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/worker"
	"github.com/planreview/planreview/internal/yamldoc"
)

// Unnamed is what Helm calls a release that is given no name.
const Unnamed = "release-name"

// briefInput is the size of the job for a chart that renders in a few milliseconds.
const briefInput = 256 << 10

// noNamespace is the release's namespace when nothing names one. Templates need a valid name.
const noNamespace = "planreview-unknown"

// Release is how a chart is installed.
type Release struct {
	Name, Namespace string
	// Values override the chart's own, in order, and Sets override those.
	Values []model.Node
	Sets   []Set
	// Whole is set when these are all the values that it gets, so that one which is missing is a fault.
	Whole bool
	// Partial is set when it gets further values that are not known, so that a failure proves nothing.
	Partial bool
	// NoDefaults leaves the chart's values.yaml out.
	NoDefaults, SkipCRDs, SkipSchema bool
	// ForKustomize is set when kustomize reads the output, and not Helm.
	ForKustomize bool
	KubeVersion  string
	APIVersions  []string
}

type chart struct {
	Release
	env    format.Env
	target *model.Target
	dir    string
	// layers are all the values, the chart's own first.
	layers []model.Node
	// paths maps the name of each file within the chart to its path in the repository.
	paths      map[string]string
	readsFiles bool
	// standsIn is set when the output has unknown text in place of something that is missing.
	standsIn bool
	// borrows is set when it may use named templates that cannot be read.
	borrows bool
	// fetched holds the aliases of the dependencies that were fetched, and lacks is set when one was not.
	fetched []string
	lacks   bool
}

// Build renders the chart in a folder, and records on the target what went wrong or was left out.
// Remote dependencies come back as stand-in objects, apart from the rendered ones.
func Build(ctx context.Context, env format.Env, target *model.Target, dir string, release Release) (objects, remote []*model.Object, err error) {
	c := &chart{Release: release, env: env, target: target, dir: dir, paths: map[string]string{}}
	j, remote, ok := c.job(ctx)
	if !ok || target.Hides(model.Everything) {
		target.Abandon()
		return nil, nil, nil
	}
	input, err := json.Marshal(j)
	if err != nil {
		return nil, nil, errors.New("its values are not JSON")
	}
	result, err := env.Render(ctx, worker.Job{Renderer: Renderer, Input: input, Brief: len(input) < briefInput}, nil)
	var out output
	if stopped, ok := errors.AsType[*worker.StoppedError](err); ok {
		c.fail(source.At(path.Join(dir, "Chart.yaml"), 1), "Helm cannot render it: "+stopped.Reason+".")
	} else if err != nil {
		return nil, nil, err
	} else if result.Failure != "" {
		c.explain(result.Failure, c.lacks)
	} else if err := json.Unmarshal(result.Output, &out); err != nil {
		return nil, nil, errors.New("a worker sent an unreadable answer")
	}
	c.Whole = c.Whole && !c.lacks
	c.missValues(j, out.Missing)
	c.rejectValues(out.Violations)
	for _, name := range slices.Sorted(maps.Keys(out.Rendered)) {
		objects = append(objects, c.objects(name, strings.ReplaceAll(out.Rendered[name], noNamespace, model.UnknownText))...)
	}
	return objects, remote, nil
}

// job gathers all that a worker needs. It is false when the chart's own description cannot be read.
func (c *chart) job(ctx context.Context) (j job, remote []*model.Object, ok bool) {
	metadata, ok := ReadValues(c.env, c.target, path.Join(c.dir, "Chart.yaml"))
	j = job{
		Name: cmp.Or(c.Name, metadata.Get("name").Text(), "release"), Namespace: cmp.Or(c.Namespace, noNamespace),
		SkipCRDs: c.SkipCRDs, SkipSchema: c.SkipSchema, KubeVersion: cmp.Or(c.KubeVersion, c.env.KubernetesVersion(), defaultKubeVersion),
	}
	c.target.Installs = append(c.target.Installs, model.Install{Chart: metadata.Get("name").Text(), Release: j.Name, Nameless: c.ForKustomize && j.Name == Unnamed})
	if defaults, _ := ReadValues(c.env, c.target, path.Join(c.dir, "values.yaml")); !c.NoDefaults {
		c.layers = []model.Node{defaults}
	}
	c.layers, j.Values = append(c.layers, c.Values...), Merge(c.Values)
	for _, set := range c.Sets {
		c.layers, j.Sets = append(c.layers, set.Layer()), append(j.Sets, set.assignment())
	}
	// A template can copy a credential to where nothing names it.
	for _, layer := range c.layers {
		c.env.Secrets.Learn(layer.Value)
	}
	for _, list := range []string{"Chart.yaml", "requirements.yaml"} {
		docs, _ := c.env.YAML(path.Join(c.dir, list)) // Helm reports its faults.
		for i := 0; i < len(docs) && i < 1; i++ {
			for _, dependency := range docs[i].In(path.Join(c.dir, list)).Get("dependencies").Items() {
				files, standIn := c.dependency(ctx, dependency)
				if j.Files = append(j.Files, files...); standIn != nil {
					remote = append(remote, standIn)
				}
			}
		}
	}
	_, err := c.env.YAML(path.Join(c.dir, "Chart.lock")) // Helm is not given it, and so cannot report its faults.
	format.Record(c.target, path.Join(c.dir, "Chart.lock"), err)
	own := slices.DeleteFunc(c.files(c.dir, ""), func(f *archive.BufferedFile) bool { return c.NoDefaults && f.Name == "values.yaml" })
	j.Files = append(own, j.Files...)
	if ok && !c.target.Hides(model.Everything) {
		c.offerAudit(j.Files)
	}
	if c.lacks {
		j.Files = append(j.Files, c.borrowedTemplates(j.Files, metadata.Get("name").Text())...)
	}
	c.borrows = c.standsIn || slices.ContainsFunc(j.Files, func(f *archive.BufferedFile) bool { return path.Ext(f.Name) == ".tgz" })
	j.APIVersions = append(c.customVersions(j.Files), c.APIVersions...)
	return j, remote, ok
}

// dependency returns the files of a dependency that lies elsewhere, and a stand-in for a remote one.
func (c *chart) dependency(ctx context.Context, entry yamldoc.Cursor) ([]*archive.BufferedFile, *model.Object) {
	name := entry.Get("name").Text()
	vendored := path.Join(c.dir, "charts", name)
	if c.env.Tree.IsDir(vendored) || slices.ContainsFunc(c.env.Tree.List(path.Dir(vendored)), func(file string) bool { return strings.HasPrefix(file, vendored+"-") }) {
		return nil, nil
	}
	ref := Ref{URL: entry.Get("repository").Text(), Name: entry.Get("name").Scalar(), Version: entry.Get("version").Scalar()}
	if local, ok := strings.CutPrefix(ref.URL, "file://"); ok {
		ref.Folders = []string{path.Join(c.dir, local)}
	}
	if dir, found := ref.Find(c.env); found {
		return c.files(dir, "charts/"+name+"/"), nil
	}
	alias := cmp.Or(entry.Get("alias").Text(), name)
	dir, gap := c.locked(ref).Fetch(ctx, c.env, c.target)
	if dir != "" {
		c.target.Miss(gap)
		c.fetched = append(c.fetched, alias)
		return c.files(dir, "charts/"+name+"/"), StandIn(alias, ref, nil)
	}
	c.lacks = true
	var values []model.Node
	for _, layer := range c.layers {
		values, gap.Given = append(values, layer.Get(alias)), append(gap.Given, layer.Get("global"))
	}
	gap.Given = append(gap.Given, entry.Get("condition").Data("condition"), c.locked(ref).Version)
	c.target.Miss(gap)
	return nil, StandIn(alias, ref, values)
}

// NotFetched returns the gap of a remote chart whose objects would be part of a unit. Its stand-in has what it is given.
func NotFetched(chart string) model.Gap {
	return model.Gap{Code: model.RemoteChart, ID: chart, Hides: model.AnyObject, Covers: model.GivenEdits, Reason: "the remote chart `" + chart + "` is not fetched"}
}

// templateFile turns Helm's name for a template, which starts with the chart's name, into a path.
func (c *chart) templateFile(name string) string {
	_, inside, _ := strings.Cut(name, "/")
	if file := c.paths[inside]; file != "" {
		return file
	}
	// A dependency's templates go by its alias.
	if steps := strings.SplitN(inside, "/", 3); len(steps) == 3 && steps[0] == "charts" {
		for _, known := range slices.Sorted(maps.Keys(c.paths)) {
			if strings.HasPrefix(known, "charts/") && strings.HasSuffix(known, "/"+steps[2]) {
				return c.paths[known]
			}
		}
	}
	return path.Join(c.dir, "Chart.yaml") // It is in a packed dependency.
}

func unrendered(file string) model.Gap {
	return model.Gap{Code: model.NeedsValue, ID: file, Hides: model.AnyObject, Reason: "`" + file + "` does not render without what the repository lacks"}
}

// gluedSeparator matches a --- whose line break a template trimmed away. Helm starts a document there all the same.
// It starts with a plain text, and not with ^, because that is fifty times as fast to search for.
var gluedSeparator = regexp.MustCompile(`\n---[ \t]*(\S)`)

func (c *chart) objects(name, output string) []*model.Object {
	if ext := path.Ext(name); ext == ".txt" || strings.Contains(name, "/templates/tests/") {
		return nil
	}
	output = gluedSeparator.ReplaceAllString("\n"+output, "\n---\n$1")[1:]
	docs, fault := c.env.Parse([]byte(output))
	if fault != nil && c.standsIn {
		// What stands alone on a line would have been fields, or nothing.
		output = unknownLine.ReplaceAllString(output, "")
		docs, fault = c.env.Parse([]byte(output))
	}
	t := NewTrace(c.env, c.templateFile(name), output, c.layers)
	if fault != nil && (c.standsIn || c.Partial) {
		if !c.standsIn {
			c.target.GitOps.Unproven = append(c.target.GitOps.Unproven, model.Fault{
				At: model.Anchor("render/"+path.Base(t.file), t.locate(fault.Line, nil)...), Tool: "helm", Doubtful: true,
				Cause: fmt.Sprintf("`%s` no longer renders to valid YAML, with the values that git gives it: %s.", t.file, fault.Cause),
			})
		}
		c.target.Miss(unrendered(t.file))
		return nil
	} else if fault != nil {
		c.fail(t.locate(fault.Line, nil)[0], fmt.Sprintf("`%s` does not render to valid YAML: %s.", t.file, fault.Cause))
	}
	for _, flaw := range manifest.Flaws(t.file, docs) {
		flaw.At = model.Anchor(flaw.At.Object.ID, t.locate(flaw.At.Locate()[0].Line, nil)...)
		// A template can read the defaults of a dependency that is not at hand.
		if flaw.Code == model.Omission && (c.lacks || c.Partial) {
			c.target.Miss(unrendered(t.file))
			continue
		}
		c.target.Faults = append(c.target.Faults, flaw)
		c.target.SkipFile(model.Unparsed, t.file, "`%s` renders to a document that is no object", t.file)
	}
	objects := manifest.Objects(t.file, docs)
	if c.ForKustomize {
		objects = manifest.ObjectsAsKustomize(t.file, docs)
	}
	for _, o := range objects {
		o.Origins = t.Of(o.Origins)
		if tree.IsMounted(t.file) {
			foldStamps(o)
		}
		if model.IsUnknown(o.Namespace) {
			o.Namespace = ""
		}
	}
	return objects
}

func (c *chart) fail(at source.Range, cause string) {
	c.target.Fail(model.Fault{At: model.Anchor("render", at), Tool: "helm", Cause: cause})
}

var (
	errorPlace = regexp.MustCompile(`([\w./-]+/templates/[\w./-]+):([0-9]+)`)
	// Helm's errors can quote values, so only these parts of them are shown.
	errorCause = regexp.MustCompile(`function "\w+" not defined|nil pointer evaluating [\w {}*]+\.\w+|no template "[\w.-]+"|template "[\w.-]+" not defined|` +
		`unexpected (EOF|\{\{\w+\}\}|"\W" in \w+)|unclosed action|undefined variable "\$\w+"|wrong (type for value|number of args for \w+)|can't evaluate field \w+|` +
		`range can't iterate|bad character U\+\w+|missing value for \w+|invalid value; expected \w+|incompatible types for comparison|` +
		`rendering template has a nested reference name: [\w.-]+|cannot load (values|Chart)\.yaml|disallowed characters in the alias`)
	unsetValue      = regexp.MustCompile(`nil pointer evaluating|wrong type for value`)
	errorExpression = regexp.MustCompile(`at <(\$?\.[\w.]+)>`)
)

func (c *chart) explain(failure string, partial bool) {
	at := source.At(path.Join(c.dir, "Chart.yaml"), 1)
	if places := errorPlace.FindAllStringSubmatch(failure, -1); places != nil {
		last := places[len(places)-1]
		at.File = c.templateFile(last[1])
		at.Line, _ = strconv.Atoi(last[2]) // The expression admits only digits.
	}
	switch cause := errorCause.FindString(failure); {
	case partial && !strings.HasPrefix(failure, "parse error"):
		c.target.Skip(model.RemoteChart, model.Everything, "it does not render without its remote dependencies")
	case c.Partial && !strings.HasPrefix(failure, "parse error"), strings.HasPrefix(failure, afterStandIn):
		c.target.Skip(model.NeedsValue, model.Everything, "`%s` asks for a value that the repository does not give", at)
	case cause == "":
		c.fail(at, "Helm cannot render it.")
	default:
		fault := model.Fault{At: model.Anchor("render", at), Tool: "helm"}
		if match := errorExpression.FindStringSubmatch(failure); match != nil {
			if cause += " in `" + match[1] + "`"; strings.Contains(match[1], ".Values.") && unsetValue.MatchString(failure) {
				fault.Code = model.MissingValue
			}
		}
		fault.Cause = "Helm says: " + cause + "."
		c.target.Fail(fault)
	}
}
