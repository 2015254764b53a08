package kubernetes

import (
	"cmp"
	"context"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/format/kubernetes/validate"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Load builds a target's objects as its deployer would apply them.
func (x *index) Load(ctx context.Context, target *model.Target) error {
	d := x.find(target.Unit)
	b, err := x.build(ctx, target, d)
	if failure := x.failure.Load(); failure != nil {
		return *failure
	}
	if d.source != nil {
		x.describeDeployer(target, d.source, b.asked)
	}
	x.judgeFiles(target)
	x.keepOriginals(slices.DeleteFunc(slices.Clone(b.objects), isGenerated))
	validate.Objects(target, slices.DeleteFunc(slices.Clone(b.objects), isGenerated))

	r := &rendering{deployment: d}
	x.adopt(r, b)
	standIns, given := x.giveRemoteCharts(target, r)
	manifest.Collect(target, slices.Concat(b.objects, b.standIns, standIns), x.Secrets)
	target.Credentials = slices.DeleteFunc(target.Credentials, func(c model.Credential) bool { return isGenerated(c.At.Object) })
	x.missRemoteWork(target, r, given)
	x.judgeStanding(target, d.source != nil)
	if target.Standing.IsPart() || d.source != nil && d.source.Plugin.Exists() {
		target.Faults = slices.DeleteFunc(target.Faults, func(f model.Fault) bool { return f.Code == model.Omission })
	} else if d.source != nil && d.source.Edits["namespace"] == nil {
		validate.Subjects(target)
	}
	return err
}

// isGenerated reports whether an object is made in the cluster. Its faults and credentials are those of what makes it.
func isGenerated(o *model.Object) bool { return o.Generator != nil }

// describeDeployer records who deploys a target, and the files in which that is written.
func (x *index) describeDeployer(t *model.Target, s *renderedSource, asked []string) {
	variables := s.inputs().variables
	t.GitOps.Deployer = &model.Deployer{
		Subject: s.Owner.Subject(), Prunes: s.Prunes, Cascades: s.Cascades, Suspended: s.Suspended,
		Parent: s.parent.Unit, Depth: s.parent.depth(), Substitutes: variables.Apply(), Fetches: s.origin() != nil,
	}
	for _, from := range s.PostBuild.Get("substituteFrom").Items() {
		t.GitOps.Deployer.Reads = append(t.GitOps.Deployer.Reads, from.Get("kind").Text()+"/"+from.Get("name").Text())
	}
	if t.Sync = model.SyncUpdates; s.Recreates {
		t.Sync = model.SyncRecreates
	} else if s.Tool == deploy.Helmfile {
		t.Sync = ""
	}
	discovery := x.Run.Settings.Discovery
	t.Environment = cmp.Or(discovery.NamedEnvironment(t.Path), discovery.NamedEnvironment(t.Cluster), layout.Environment(t.Path), layout.Environment(t.Cluster))
	sites := []model.Site{s.Owner.At}
	for _, n := range s.Given {
		if n.Exists() {
			sites = append(sites, n.At)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(asked))) {
		sites = append(sites, variables.Values[name].At)
	}
	t.Files = slices.Concat(t.Files, filesOf(sites...), s.OverrideFiles())
	for _, file := range s.OverrideFiles() {
		_, err := x.YAML(file)
		format.Record(t, file, err)
	}
}

// keepOriginals copies objects as they were built, for conftest policies, before anything is masked or filled in.
func (x *index) keepOriginals(objects []*model.Object) {
	if x.Run.KeepsOriginals {
		for _, o := range objects {
			o.Original = runtime.DeepCopyJSON(o.Body)
		}
	}
}

// judgeFiles adds what only the whole repository can say about an overlay's files.
func (x *index) judgeFiles(target *model.Target) {
	target.Kustomize = slices.DeleteFunc(target.Kustomize, func(e model.KustomizeEntry) bool { return e.Field == "outside" && x.liftsLoadRestrictions() })
	for _, o := range target.LeftOut {
		if file := o.At.Locate()[0].File; x.isUnlisted(file) {
			target.Kustomize = append(target.Kustomize, model.KustomizeEntry{
				At: model.Anchor("unlisted/"+path.Base(file), source.At(file, 1)), Field: "resources", Selects: path.Base(file), Status: model.StatusAbsent,
			})
		}
	}
}
