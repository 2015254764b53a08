package kustomize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"

	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/yamldoc"
)

// inflateCharts takes helmCharts out of the kustomization, because kustomize would run helm for them.
// A chart that the repository holds comes back in as a file of resources.
func (l *layer) inflateCharts() {
	l.keep("helmChartInflationGenerator", func(entry yamldoc.Cursor) bool {
		gap := helm.NotFetched(entry.Get("chartName").Text())
		gap.Given = []model.Node{entry.Data("chart")}
		l.leaveOut(gap)
		return false
	})
	l.keep("helmCharts", func(entry yamldoc.Cursor) bool {
		name := entry.Get("name").Text()
		release := helm.Release{
			Name:         cmp.Or(entry.Get("releaseName").Text(), helm.Unnamed),
			Namespace:    cmp.Or(entry.Get("namespace").Text(), l.top.Get("namespace").Text()),
			ForKustomize: true, SkipCRDs: entry.Get("includeCRDs").Text() != "true", KubeVersion: entry.Get("kubeVersion").Text(),
		}
		for _, version := range entry.Get("apiVersions").Items() {
			release.APIVersions = append(release.APIVersions, version.Text())
		}
		for _, file := range append([]yamldoc.Cursor{entry.Get("valuesFile")}, entry.Get("additionalValuesFiles").Items()...) {
			if file.Exists() && l.available(file, file.Text()) {
				values, _ := helm.ReadValues(l.env, l.target, l.join(file.Text()))
				release.Values = append(release.Values, values)
			}
		}
		release.Values = append(release.Values, entry.Get("valuesInline").Values())

		home := l.join(cmp.Or(l.top.Get("helmGlobals", "chartHome").Text(), "charts"))
		ref := helm.Ref{
			URL: entry.Get("repo").Text(), Name: entry.Get("name").Scalar(), Version: entry.Get("version").Scalar(),
			Folders: []string{path.Join(home, name), path.Join(home, name+"-"+entry.Get("version").Text(), name)},
		}
		if dir, found := ref.Find(l.env); found {
			l.inflate(dir, release)
			return false
		}
		dir, gap := ref.Fetch(l.ctx, l.env, l.target)
		if dir != "" {
			l.target.Miss(gap)
			l.inflate(dir, release)
			l.standIns = append(l.standIns, helm.StandIn(cmp.Or(entry.Get("releaseName").Text(), name), ref, nil))
			return false
		}
		for _, field := range []string{"repo", "releaseName", "namespace", "includeCRDs", "skipHooks", "skipTests", "apiVersions", "kubeVersion", "valuesMerge"} {
			gap.Given = append(gap.Given, entry.Get(field).Data(field))
		}
		l.leaveOut(gap)
		l.standIns = append(l.standIns, helm.StandIn(cmp.Or(entry.Get("releaseName").Text(), name), ref, release.Values))
		return false
	})
}

func (l *layer) inflate(dir string, release helm.Release) {
	objects, remote, err := helm.Build(l.ctx, l.env, l.target, dir, release)
	l.err, l.standIns = cmp.Or(l.err, err), append(l.standIns, remote...)
	for _, o := range remote {
		if gap := helm.Attempt(l.target, o); !gap.Fetched {
			gap.Given = nil // The target has them already.
			l.leaveOut(gap)
		}
	}
	l.takeIn(objects)
}

// takeIn lists objects that a chart rendered, each as a file of its own.
func (l *layer) takeIn(objects []*model.Object) {
	if l.edits["resources"] == nil && (len(objects) > 0 || l.generated) {
		listed, _ := l.value["resources"].([]any)
		l.edits["resources"] = append([]any{}, listed...)
	}
	for _, o := range objects {
		if model.IsUnknown(o.Get("metadata", "namespace").Text()) {
			metadata, _ := o.Body["metadata"].(map[string]any)
			delete(metadata, "namespace")
		}
		name := fmt.Sprintf(".chart-%d.json", len(l.served))
		data, _ := json.Marshal(o.Body) // Parsed YAML always marshals.
		if docs, _ := yamldoc.Parse(data); len(docs) == 1 {
			r := newResource(docs[0].In(name), o.Body)
			r.template = o.Origins
			l.served[l.join(name)], l.edits["resources"], l.resources = data, append(l.edits["resources"], name), append(l.resources, r)
		}
	}
}
