package kustomize

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/worker"
)

// Build builds the target's folder as root amends it, and records on the target what went wrong or was left out. It takes out the entries
// that kustomize refuses, and builds the rest. The objects know their origins, and are ready for manifest.Collect.
func Build(ctx context.Context, env format.Env, target *model.Target, root Root) ([]*model.Object, error) {
	dropped, top := map[*yaml.Node]*model.Fault{}, root.file(env, target.Path)
	for {
		attempt := *target
		attempt.Gaps = slices.Clone(target.Gaps)
		o := newOverlay(ctx, env, &attempt, top)
		o.rendered, o.dropped = root.Objects, dropped
		objects, err := o.build()
		if _, again := dropped[o.misfit]; o.misfit == nil || again || len(dropped) == maxDropped {
			attempt.Files = append(attempt.Files, slices.Sorted(maps.Keys(o.read))...)
			*target = attempt
			return objects, err
		}
		dropped[o.misfit] = o.refusal
	}
}

// maxDropped bounds the patches that are taken out, one build at a time, because they do not fit.
const maxDropped = 8

func (o *overlay) build() ([]*model.Object, error) {
	target := o.target
	resources := o.layer(o.root, nil, nil)
	if target.Hides(model.Everything) || o.err != nil {
		return nil, o.err
	}

	o.withholdSchemas(resources)
	bodies, failure, err := o.render(resources)
	stopped, wasStopped := errors.AsType[*worker.StoppedError](err)
	switch {
	case wasStopped:
		o.target.Fail(o.crash(stopped.Reason, resources))
	case err != nil:
		return nil, err
	case failure != "" && len(o.gaps) > 0 && !isMistake(failure):
		code := target.Gaps[o.gaps[0]].Code
		target.Skip(code, model.Everything, "it does not build without the parts that were left out: %s", o.explain(failure).Cause)
	case failure != "":
		o.refusal = new(o.explain(failure))
		target.Fail(*o.refusal)
	}
	objects := trace(bodies, resources)
	if !target.Hides(model.Everything) {
		o.judgeEntries(objects)
		o.findLeftOut()
	}
	return append(objects, o.standIns...), nil
}

// known answers in advance for every file and folder that the walk came across.
func (o *overlay) known() map[string]worker.File {
	names := slices.Collect(maps.Keys(o.read))
	for _, f := range o.layers {
		names = append(names, f.Dir)
		for _, name := range fileNames {
			names = append(names, path.Join(f.Dir, name))
		}
	}
	files := make(map[string]worker.File, len(names))
	for _, name := range names {
		files[name] = o.serve(name)
	}
	return files
}

// serve answers the worker's questions, with the rewritten kustomizations in place of the authored ones.
func (o *overlay) serve(name string) worker.File {
	if data, ok := o.served[name]; ok {
		return worker.File{Path: name, Exists: true, Data: data}
	}
	resolved, err := o.env.Tree.Resolve(name)
	if err == nil && o.env.Tree.IsDir(resolved) {
		return worker.File{Path: resolved, Exists: true, IsDir: true}
	}
	data, err := o.env.Tree.ReadFile(name)
	if err != nil {
		return worker.File{}
	}
	o.read[resolved] = true
	if slices.Contains([]string{".yaml", ".yml", ".json", ".env"}, path.Ext(name)) || IsKustomization(name) {
		data = source.Decode(data)
	}
	return worker.File{Path: resolved, Exists: true, Data: data}
}

// trace pairs each built object with the authored resource that it came from.
func trace(bodies []map[string]any, resources []*resource) []*model.Object {
	byName := map[string][]*resource{}
	for _, r := range resources {
		byName[r.kind+"/"+r.name()] = append(byName[r.kind+"/"+r.name()], r)
	}
	claimed := map[*resource]bool{}
	claim := func(o *model.Object, candidates []*resource, fits func(*resource) bool) bool {
		i := slices.IndexFunc(candidates, func(r *resource) bool { return !claimed[r] && r.kind == o.Kind && fits(r) })
		if i >= 0 {
			r := candidates[i]
			if claimed[r] = true; r.withheld {
				r.restoreSchemas(o)
			}
			o.Written = origins{r, o}.written
			o.Origins, o.Authored = origins{r, o}, r.kind+"/"+r.namespaces[0]+"/"+r.names[0]
		}
		return i >= 0
	}
	var objects, renamed []*model.Object
	for _, body := range bodies {
		o := manifest.NewObject(body)
		if o == nil {
			continue
		}
		if (o.Kind == "ConfigMap" || o.Kind == "Secret") && len(byName[o.Kind+"/"+o.Name]) == 0 {
			o.Name = model.WithoutHash(o.Name)
		}
		objects = append(objects, o)
		candidates := byName[o.Kind+"/"+o.Name]
		if !claim(o, candidates, func(r *resource) bool { return r.namespace() == o.Namespace }) && !claim(o, candidates, func(*resource) bool { return true }) {
			renamed = append(renamed, o)
		}
	}
	for _, o := range renamed {
		// A patch can change the kind.
		if i := slices.IndexFunc(resources, func(r *resource) bool { return !claimed[r] && r.opaque && r.name() == o.Name }); i >= 0 {
			resources[i].kind = o.Kind
		}
		_ = claim(o, resources, func(r *resource) bool { return strings.Contains(o.Name, r.names[0]) }) || claim(o, resources, func(*resource) bool { return true })
	}
	return objects
}
