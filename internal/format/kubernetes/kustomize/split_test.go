package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfWorker(map[string]worker.Renderer{Renderer: Render})
	os.Exit(m.Run())
}

const apps = 80

func app(n int) string {
	return strings.ReplaceAll(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: aN}, spec: {template: {spec: {containers: [{name: main, image: "app:1"}]}}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: aN}}
`, "aN", fmt.Sprint("a", n))
}

func pod(name, spec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: " + spec + "}\n"
}

// entanglements each tie objects of a long list together. A key is a file, or a field of the overlay.
var entanglements = map[string]map[string]string{
	"a namespace":   {"namespace": "shop"},
	"a prefix":      {"namePrefix": "x-", "user.yaml": pod("user", "{serviceAccountName: a7}")},
	"a new tag":     {"images": `[{name: app, newTag: "2"}]`},
	"replicas":      {"replicas": "[{name: a3, count: 2}]"},
	"a merge patch": {"patchesStrategicMerge": `["{apiVersion: apps/v1, kind: Deployment, metadata: {name: a4}, spec: {template: {spec: {containers: [{name: side}]}}}}"]`},
	"a generator":   {"configMapGenerator": "[{name: settings, literals: [a=b]}]", "reader.yaml": pod("reader", "{volumes: [{name: v, configMap: {name: settings}}]}")},
	"a generator in a folder": {
		"inner/kustomization.yaml": "secretGenerator: [{name: inner, literals: [a=b]}]", "mounter.yaml": pod("mounter", "{volumes: [{name: v, secret: {secretName: inner}}]}"),
	},
	"a binding": {"binding.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, subjects: [{kind: ServiceAccount, name: a9}, {kind: ServiceAccount, name: a20}]}"},
	"a replacement": {
		"replacements": "[{source: {kind: ServiceAccount, name: a5}, targets: [{select: {kind: Deployment, name: a6}, fieldPaths: [spec.template.spec.hostname], options: {create: true}}]}]",
	},
	"a mention in a patch": {"patches": `[{target: {kind: Deployment, name: a1.}, patch: "- {op: add, path: /spec/template/spec/serviceAccountName, value: a30}"}]`},
}

// clashes make a whole build fail, where each share could pass.
var clashes = map[string]map[string]string{
	"a copy":                 {"copy.yaml": app(11)},
	"another copy":           {"copy.yaml": app(12)},
	"a third copy":           {"copy.yaml": app(14)},
	"a clash by a new name":  {"patches": `[{target: {kind: Deployment, name: a1}, patch: "- {op: replace, path: /metadata/name, value: a2}"}]`},
	"a clash by a namespace": {"namespace": "shop", "other.yaml": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a12, namespace: other}}"},
	"two sources":            {"replacements": "[{source: {name: a5}, targets: [{select: {name: a6}, fieldPaths: [metadata.name]}]}]"},
}

func longOverlay(features ...map[string]string) map[string][]byte {
	files, fields, listed := map[string][]byte{}, map[string]string{"resources": "[../base]"}, []string{}
	add := func(name, text string) {
		files["base/"+name], listed = []byte(text), append(listed, strings.TrimSuffix(name, "/kustomization.yaml"))
	}
	for n := range apps {
		add(fmt.Sprint("a", n, ".yaml"), app(n))
	}
	for _, feature := range features {
		for key, text := range feature {
			if strings.HasSuffix(key, ".yaml") {
				add(key, text)
			} else {
				fields[key] = text
			}
		}
	}
	slices.Sort(listed)
	files["base/kustomization.yaml"] = []byte("resources: [" + strings.Join(listed, ", ") + "]")
	for field, text := range fields {
		files["prod/kustomization.yaml"] = fmt.Appendf(files["prod/kustomization.yaml"], "%s: %s\n", field, text)
	}
	return files
}

// bothWays builds an overlay as a review does and whole, and reports whether there were shares.
func bothWays(t *testing.T, files map[string][]byte) (objects int, wasSplit bool) {
	t.Helper()
	run := format.NewRun(tree.Compare(tree.Memory(nil), tree.Memory(files)), nil)
	defer run.Close()
	o := newOverlay(t.Context(), run.Head.Env, &model.Target{Unit: model.Unit{Path: "prod"}}, Read(run.Head.Env, "prod"))
	resources := o.layer(o.root, nil, nil)
	outcome := func(bodies []map[string]any, failure string, err error) []string {
		if stopped, ok := errors.AsType[*worker.StoppedError](err); ok {
			failure = stopped.Reason
		} else if err != nil {
			t.Fatal(err)
		}
		var texts []string
		for _, body := range bodies {
			text, _ := json.Marshal(body)
			texts = append(texts, string(text))
		}
		slices.Sort(texts)
		return append([]string{failure}, texts...)
	}
	got, want := outcome(o.render(resources)), outcome(o.run(o.known(), o.serve))
	if !slices.Equal(got, want) {
		t.Errorf("only in shares: %q", slices.DeleteFunc(got, func(text string) bool { return slices.Contains(want, text) }))
	}
	t.Logf("the whole build's failure is %q", want[0])
	_, shares := o.split(resources)
	return len(want) - 1, len(shares) > 1
}

func TestSharesGiveWhatAWholeBuildGives(t *testing.T) {
	t.Parallel()
	names, random := slices.Sorted(maps.Keys(entanglements)), rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		var features []map[string]string
		picked := slices.DeleteFunc(slices.Clone(names), func(string) bool { return round > 0 && random.IntN(3) == 0 })
		for _, name := range picked {
			features = append(features, entanglements[name])
		}
		if objects, wasSplit := bothWays(t, longOverlay(features...)); objects < 2*apps || !wasSplit || t.Failed() {
			t.Fatalf("with %q: %d objects, split: %t", picked, objects, wasSplit)
		}
	}
}

func TestSharesHideNoMistake(t *testing.T) {
	t.Parallel()
	for name, mistake := range clashes {
		if objects, wasSplit := bothWays(t, longOverlay(mistake)); objects > 0 || !wasSplit || t.Failed() {
			t.Fatalf("with %s: %d objects, split: %t", name, objects, wasSplit)
		}
	}
}

func TestAListWhoseKustomizationIsRefusedIsBuiltWhole(t *testing.T) {
	t.Parallel()
	files := longOverlay()
	files["base/kustomization.yaml"] = append(files["base/kustomization.yaml"], "\ncommonAnnotations: {watched: yes}\n"...)
	if objects, _ := bothWays(t, files); objects > 0 {
		t.Errorf("it gives %d objects", objects)
	}
}
