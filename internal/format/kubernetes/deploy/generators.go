package deploy

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/yamldoc"
)

// The limits of one ApplicationSet, in which a matrix multiplies and a template repeats.
const (
	maxApplications = 5000
	// maxParams counts the sets of parameters at every level, also those that a selector then drops.
	maxParams = 100_000
	// maxFilled counts the bytes that parameters put into templates.
	maxFilled = 16 << 20
	// maxChoices bounds the commas of a pattern, whose {a,b} are tried in every combination.
	maxChoices = 16
)

// params are what a generator gives one Application.
type params struct {
	// layers are maps, of which the first that has a name decides it.
	layers []model.Node
	// templates override the set's own.
	templates []model.Node
	// open is set when a cluster or an API gives more.
	open bool
	// guessed is set when they hold only if one that is not known matches them.
	guessed bool
}

// get finds a parameter by its dotted name, under which the older syntax keeps it whole.
func (p params) get(name string) model.Node {
	for _, layer := range p.layers {
		if n := layer.Get(name); n.Exists() {
			return n
		} else if n := layer.Get(strings.Split(name, ".")...); n.Exists() {
			return n
		}
	}
	return model.Node{}
}

func (p params) with(lower params) params {
	return params{slices.Concat(p.layers, lower.layers), slices.Concat(p.templates, lower.templates), p.open || lower.open, p.guessed || lower.guessed}
}

// generate returns the parameters of one generator, whose own fields may use those of outer.
func (e *expansion) generate(generator model.Node, outer params) []params {
	var all []params
	for kind, spec := range generator.Fields() {
		if e.produced++; e.isSpent() {
			return nil
		}
		if len(outer.layers) > 0 && kind != "matrix" && kind != "merge" {
			spec = e.fill(spec, outer)
		}
		first := len(all)
		switch kind {
		case "selector":
			continue
		case "list":
			all = append(all, e.list(spec)...)
		case "git":
			all = append(all, e.git(spec)...)
		case "matrix":
			for _, left := range e.generate(spec.Get("generators", "0"), outer) {
				for _, right := range e.generate(spec.Get("generators", "1"), left.with(outer)) {
					all = append(all, left.with(right))
				}
			}
		case "merge":
			all = append(all, e.merge(spec, outer)...)
		default:
			all = append(all, e.unknown(spec))
		}
		e.produced += len(all) - first
		for i := first; i < len(all) && !e.isSpent(); i++ {
			if values := spec.Get("values"); values.Exists() && kind != "list" {
				all[i].layers = append(all[i].layers, model.Node{At: spec.At, Value: map[string]any{"values": e.fill(values, all[i]).Value}})
			}
			all[i].templates = append(spec.Each("template"), all[i].templates...)
		}
	}
	return slices.DeleteFunc(all, func(p params) bool { return !selects(generator.Get("selector"), p) })
}

func (e *expansion) isSpent() bool { return e.produced > maxParams || e.filled > maxFilled }

// unknown stands for all that a generator gives which only a cluster or an API could run.
func (e *expansion) unknown(spec model.Node) params {
	e.unknowns = append(e.unknowns, spec)
	return params{open: true}
}

func selects(selector model.Node, p params) bool {
	holds := func(key, operator string, values []model.Node) bool {
		value := p.get(key)
		among := slices.ContainsFunc(values, func(n model.Node) bool { return n.Text() == value.Text() }) && value.Exists()
		return p.open && !value.Exists() || map[string]bool{"In": among, "NotIn": !among, "Exists": value.Exists(), "DoesNotExist": !value.Exists()}[operator]
	}
	for key, value := range selector.Get("matchLabels").Fields() {
		if !holds(key, "In", []model.Node{value}) {
			return false
		}
	}
	return !slices.ContainsFunc(selector.Get("matchExpressions").Items(), func(n model.Node) bool {
		return !holds(n.Get("key").Text(), n.Get("operator").Text(), n.Get("values").Items())
	})
}

func (e *expansion) list(spec model.Node) []params {
	elements := spec.Get("elements").Items()
	if text := spec.Get("elementsYaml"); model.IsUnknown(text.Text()) && strings.HasPrefix(strings.TrimSpace(text.Text()), "{{") {
		return []params{e.unknown(spec)}
	} else if docs, _ := yamldoc.Parse([]byte(text.Text())); len(docs) > 0 {
		elements = append(elements, model.Node{At: text.At, Value: docs[0].AsKubectl()}.Items()...)
	}
	all := make([]params, len(elements))
	for i, element := range elements {
		all[i].layers = []model.Node{element}
	}
	return all
}

func (e *expansion) merge(spec model.Node, outer params) []params {
	key := func(p params) (text string) {
		for _, name := range spec.Get("mergeKeys").Items() {
			text += fmt.Sprintf("%q", p.get(name.Text()).Text())
		}
		return text
	}
	var all []params
	for i, generator := range spec.Get("generators").Items() {
		generated := e.generate(generator, outer)
		if i == 0 {
			all = generated
			continue
		}
		byKey := map[string][]int{}
		for j, p := range all {
			byKey[key(p)] = append(byKey[key(p)], j)
		}
		isOpen := slices.ContainsFunc(generated, func(p params) bool { return p.open })
		for _, p := range generated {
			matches := byKey[key(p)]
			if e.produced += len(matches); e.isSpent() {
				return nil
			}
			for _, j := range matches {
				all[j] = p.with(all[j])
			}
			// It may well match one of those that are not known.
			if len(matches) == 0 && len(all) > 0 && all[0].open && !p.open {
				p.guessed = true
				byKey[key(p)], all = []int{len(all)}, append(all, p.with(all[0]))
			}
		}
		for j := range all {
			all[j].open = all[j].open || isOpen
		}
	}
	return all
}

func (e *expansion) git(spec model.Node) []params {
	entries, ofFiles := spec.Get("directories").Items(), spec.Get("files").Exists()
	if ofFiles {
		entries = spec.Get("files").Items()
	}
	fact := model.Generator{At: spec.At, Owner: e.set.Subject()}
	found, isOpen := map[string]bool{}, false
	for _, excludes := range []bool{false, true} {
		for _, entry := range entries {
			if pattern := strings.Trim(entry.Get("path").Text(), "/"); strings.Count(pattern, ",") > maxChoices {
				e.produced += maxParams
			} else if entry.Get("exclude").True() == excludes {
				if !excludes {
					fact.At, fact.Patterns, isOpen = entry.Get("path").At, append(fact.Patterns, pattern), isOpen || model.IsUnknown(pattern)
				}
				for _, name := range e.matches(pattern, ofFiles) {
					found[name] = !excludes
				}
			}
		}
	}
	if isOpen || !e.IsOwn(Normalise(spec.Get("repoURL").Text()), fact.Patterns) {
		return []params{e.unknown(spec)}
	}
	var all []params
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if !found[name] {
			continue
		}
		fact.Matches++
		if !ofFiles {
			all = append(all, params{layers: []model.Node{e.pathParams(spec, fact.At, name, "")}})
			continue
		}
		for _, content := range e.read(name) {
			all = append(all, params{layers: []model.Node{e.pathParams(spec, fact.At, path.Dir(name), path.Base(name)), content}})
		}
	}
	e.Target.GitOps.Generators = append(e.Target.GitOps.Generators, fact)
	return all
}

// matches returns the files or folders that a git generator's pattern finds.
func (e *expansion) matches(pattern string, ofFiles bool) []string {
	top, _ := doublestar.SplitPattern(pattern)
	var names []string
	for _, file := range e.Env.Tree.Find(top, nil) {
		// Files are found as git finds them, with a * that takes slashes.
		if deep, _ := doublestar.Match(pattern, file); ofFiles && (deep || Matches(pattern, file)) {
			names = append(names, file)
		}
		for _, dir := range layout.Above(file) {
			if matched, _ := path.Match(pattern, dir); !ofFiles && matched && !strings.Contains("/"+dir, "/.") {
				names = append(names, dir)
			}
		}
	}
	return names
}

// read returns the maps of parameters in a file, which holds one or a list of them.
func (e *expansion) read(name string) []model.Node {
	docs, err := e.Env.YAML(name)
	if e.Target.Files = append(e.Target.Files, name); err != nil {
		if syntax, ok := errors.AsType[*yamldoc.Error](err); ok && syntax != yamldoc.ErrTooMany {
			e.Target.SkipFile(model.Unparsed, name, "`%s` does not parse at %v", name, syntax)
		} else {
			format.Record(e.Target, name, err)
		}
		return nil
	} else if len(docs) == 0 {
		return []model.Node{{}}
	}
	cursors := docs[0].In(name).Items()
	if cursors == nil {
		cursors = append(cursors, docs[0].In(name))
	}
	if len(cursors) > maxParams {
		e.produced += len(cursors)
		return nil
	}
	contents := make([]model.Node, len(cursors))
	for i, c := range cursors {
		contents[i] = c.Values()
		e.Env.Secrets.Learn(contents[i].Value)
	}
	return contents
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

func (e *expansion) pathParams(spec model.Node, at model.Site, dir, file string) model.Node {
	normal := func(name string) string {
		return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
	}
	own := map[string]any{"basename": path.Base(dir), "basenameNormalized": normal(path.Base(dir))}
	if file != "" {
		own["filename"], own["filenameNormalized"] = file, normal(file)
	}
	prefix, fields, segments := spec.Get("pathParamPrefix").Text(), map[string]any{}, []any{}
	name := strings.TrimPrefix(prefix+".path", ".")
	for i, segment := range strings.Split(dir, "/") {
		fields[name+"["+strconv.Itoa(i)+"]"], segments = segment, append(segments, segment)
	}
	if e.isGo {
		own["path"], own["segments"], fields = dir, segments, map[string]any{"path": own}
		if prefix != "" {
			fields = map[string]any{prefix: fields}
		}
		return model.Node{At: at, Value: fields}
	}
	for key, value := range own {
		fields[name+"."+key] = value
	}
	fields[name] = dir
	return model.Node{At: at, Value: fields}
}
