package kustomize

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
)

// generate follows a configMapGenerator or a secretGenerator.
func (l *layer) generate(field, kind string) {
	l.keep(field, func(entry yamldoc.Cursor) bool {
		keys, complete := l.generatedKeys(entry)
		name := entry.Get("name").Text()
		write := func(_ *model.Object, p model.Path) written {
			if len(p) == 2 && (p[0] == "data" || p[0] == "binaryData") && keys[p[1]].File != "" {
				return written{lines: keys[p[1]], steps: len(p)}
			}
			return written{}
		}
		if behavior := entry.Get("behavior").Text(); behavior == "merge" || behavior == "replace" {
			i := slices.IndexFunc(l.resources, func(r *resource) bool { return r.kind == kind && slices.Contains(r.names, name) })
			if i >= 0 {
				demand(l.resources[i])
				l.resources[i].writers = append(l.resources[i].writers, write)
			}
			if i < 0 {
				l.give(entry)
			}
			return complete && (i >= 0 || !l.partial() && !l.decrypts(kind))
		}
		l.resources = append(l.resources, &resource{
			version: "v1", kind: kind, names: []string{name}, namespaces: []string{entry.Get("namespace").Text()},
			labels: map[string]string{}, top: entry, generated: true, writers: []writer{write},
		})
		return complete
	})
}

// generatedKeys returns the line behind each key. It is false when one of the generator's files cannot be read.
func (l *layer) generatedKeys(entry yamldoc.Cursor) (map[string]source.Range, bool) {
	keys, complete := map[string]source.Range{}, true
	for _, c := range entry.Get("literals").Items() {
		key, _, _ := strings.Cut(c.Text(), "=")
		keys[key] = c.Range()
	}
	for _, c := range entry.Get("files").Items() {
		key, file, keyed := strings.Cut(c.Text(), "=")
		if !keyed {
			key, file = path.Base(key), key
		}
		complete = l.available(c, file) && complete
		text, _ := l.env.Tree.ReadFile(l.join(file))
		l.target.Verbatim = append(l.target.Verbatim, l.join(file))
		keys[key] = source.Range{File: l.join(file), Line: 1, EndLine: strings.Count(string(text), "\n")}
	}
	for _, c := range append(entry.Get("envs").Items(), entry.Get("env")) {
		if !c.Exists() {
			continue
		}
		complete = l.available(c, c.Text()) && complete
		data, _ := l.env.Tree.ReadFile(l.join(c.Text()))
		if !utf8.Valid(data) {
			l.target.Fail(model.Fault{
				At: model.Anchor("encoding/"+c.Text(), source.At(l.join(c.Text()), 1)), Tool: "kustomize",
				Cause: "kustomize reads a file of variables only as UTF-8, which `" + l.join(c.Text()) + "` is not.", Fix: "Save it as UTF-8.",
			})
		}
		text := source.Decode(data)
		l.env.Secrets.LearnVariables(string(text))
		for i, line := range strings.Split(string(text), "\n") {
			key, _, _ := strings.Cut(strings.TrimSpace(line), "=")
			keys[key] = source.At(l.join(c.Text()), i+1)
		}
	}
	return keys, complete
}

// plugins keeps kustomize's built-in generators and transformers, and leaves out those that would run a program.
func (l *layer) plugins(field string) {
	l.keep(field, func(c yamldoc.Cursor) bool {
		var configs []yamldoc.Cursor
		switch {
		case isInline(c.Text()):
			configs = c.Embedded()
		case !l.available(c, c.Text()):
			return false
		case l.env.Tree.IsDir(l.join(c.Text())):
			for _, name := range l.env.Tree.List(l.join(c.Text())) {
				if source.IsYAML(name) && !IsKustomization(name) {
					configs = append(configs, l.cursors(name)...)
				}
			}
		default:
			configs = l.cursors(l.join(c.Text()))
		}
		for _, config := range configs {
			kind := config.Get("kind").Text()
			switch {
			case config.Get("apiVersion").Text() == "builtin" && kind != "HelmChartInflationGenerator":
				l.builtin(config)
			case strings.Contains(strings.ToLower(kind), "sops") && field == "generators":
				l.encrypted(configs)
				l.target.Miss(model.Gap{
					Code: model.Plugin, ID: kind, At: c.Range(), Covers: model.GivenEdits, Given: []model.Node{config.Data("plugin")},
					Reason: "the plugin `" + kind + "` is not run, so the values of its Secrets are unknown",
				})
				return false
			case kind != "":
				l.leaveOut(model.Gap{Code: model.Plugin, ID: kind, At: c.Range(), Reason: "the plugin `" + kind + "` is not run"})
				// It may read any file below the kustomization.
				l.target.Files = append(l.target.Files, l.env.Tree.Find(l.Dir, func(name string) bool { return path.Ext(name) != ".md" })...)
				return false
			}
		}
		return true
	})
}

// encrypted stands in for the Secrets that ksops would decrypt. SOPS usually leaves their names and keys readable.
func (l *layer) encrypted(configs []yamldoc.Cursor) {
	readable := true
	l.hasSOPS = true
	for _, config := range configs {
		readable = readable && len(config.Get("files").Items()) > 0 && !config.Get("secretFrom").Exists()
		for _, file := range config.Get("files").Items() {
			name := l.join(file.Text())
			docs, _ := l.env.YAML(name) // Only the plugin could say what is wrong with it.
			secrets := slices.DeleteFunc(manifest.Objects(name, docs), func(o *model.Object) bool { return o.Kind != "Secret" || strings.HasPrefix(o.Name, "ENC[") })
			for _, o := range secrets {
				// The layers above would set the namespace, and the keys of one that merges are only a part.
				o.Namespace, o.Partial = "", o.Get("metadata", "annotations", "kustomize.config.k8s.io/behavior").Exists()
			}
			l.read[name], l.standIns = true, append(l.standIns, secrets...)
			if len(secrets) == 0 || len(secrets) < len(docs) {
				readable = false
				l.target.Miss(model.Gap{Code: model.Unreadable, ID: name, At: source.At(name, 1), Hides: model.OneFile, Covers: model.GivenEdits, Quiet: true, Reason: "`" + name + "` is encrypted"})
			}
		}
	}
	if !readable {
		l.hideSecrets()
	}
}

// hideSecrets records that the stand-ins are not all the Secrets that a plugin makes, as they will be named.
func (o *overlay) hideSecrets() {
	o.target.Miss(model.Gap{Code: model.Plugin, ID: "secrets", Hides: model.Secrets, Covers: model.GivenEdits, Quiet: true, Reason: "the Secrets that a plugin makes are not known"})
}

// decrypts reports whether a plugin that was left out could supply an object of a kind.
func (o *overlay) decrypts(kind string) bool { return kind == "Secret" && o.hasSOPS }

func (o *overlay) cursors(name string) []yamldoc.Cursor {
	var cursors []yamldoc.Cursor
	for _, doc := range o.documents(name) {
		cursors = append(cursors, doc.In(name))
	}
	return cursors
}

// builtin follows a built-in plugin that is configured in a file of its own, as far as origins need it.
func (l *layer) builtin(config yamldoc.Cursor) {
	l.give(config)
	for _, r := range l.resources {
		r.opaque = true
	}
	switch config.Get("kind").Text() {
	case "PatchTransformer", "PatchJson6902Transformer":
		l.patch(config, nil)
	case "PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer":
		l.rename(config.Get("prefix"), config.Get("suffix"))
	case "LabelTransformer":
		l.label(config.Get("labels"), true)
	}
}
