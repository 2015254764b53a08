package kubernetes

import (
	"slices"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/deploy"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/format/kubernetes/link"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
)

// maxClaims bounds the new objects whose names are looked for in other units.
const maxClaims = 40

// claims returns the objects that a pair's deployer starts to apply, and takes for its own.
func claims(p *model.Pair) []*model.Object {
	var objects []*model.Object
	for _, c := range p.Changes.Objects {
		if c.Action == model.Create && isClaimed(p.After, c.After) {
			objects = append(objects, c.After)
		}
	}
	return objects
}

// isClaimed is false for what deployers share by custom, and for what one is told to merge or to leave alone.
func isClaimed(t *model.Target, o *model.Object) bool {
	d := t.GitOps.Deployer
	if d == nil || d.At.Object == nil || t.Cluster == "" || d.Suspended.Object != nil || d.At.Object.Get("spec", "kubeConfig").Exists() {
		return false
	}
	isShared := slices.Contains([]string{"Namespace", "CustomResourceDefinition", "HelmRepository", "OCIRepository", "GitRepository"}, o.Kind)
	annotations := o.Get("metadata", "annotations")
	return !isShared && o.APIVersion != helm.StandInVersion && o.Name != "" && !model.IsUnknown(o.Name+o.Namespace) && !manifest.LacksNamespace(o) &&
		!annotations.Get("kustomize.toolkit.fluxcd.io/ssa").Exists() && !annotations.Get("argocd.argoproj.io/hook").Exists() && !annotations.Get("helm.sh/hook").Exists()
}

// rivals returns a bounded number of the units that may apply what a reached one starts to.
func rivals(r *format.Run, pairs []*model.Pair) []model.Unit {
	var mentions []link.Mention
	clusters := map[string]bool{}
	for _, p := range pairs {
		for _, o := range claims(p) {
			if clusters[p.After.Cluster] = true; len(mentions) < maxClaims {
				mentions = append(mentions, link.Mention{Word: o.Name, Beside: []string{"name:"}, Within: "kind: " + o.Kind, Concerns: func(other *model.Object) bool {
					return other.Kind == o.Kind && other.Name == o.Name && (other.Namespace == o.Namespace || other.Namespace == "")
				}})
			}
		}
	}
	units := slices.DeleteFunc(indexOf(r.Head).mentioning(mentions), func(u model.Unit) bool { return !clusters[u.Cluster] })
	units = format.Unloaded(r.Head.Covered(units), pairs)
	return units[:min(len(units), maxSiblings)]
}

// findContests lists the new objects that another deployer applies too.
func findContests(pairs []*model.Pair) {
	type key struct{ cluster, group, kind, namespace, name string }
	type claim struct {
		*model.Pair
		object *model.Object
	}
	keyOf := func(t *model.Target, o *model.Object) key {
		return key{t.Cluster, o.Group(), o.Kind, o.Namespace, o.Name}
	}
	fresh := map[key]claim{}
	for _, p := range pairs {
		for _, o := range claims(p) {
			fresh[keyOf(p.After, o)] = claim{p, o}
		}
	}
	for _, p := range pairs {
		for i := 0; len(fresh) > 0 && p.After != nil && i < len(p.After.Objects); i++ {
			o := p.After.Objects[i]
			c, isFresh := fresh[keyOf(p.After, o)]
			if !isFresh || c.Pair == p || !isClaimed(p.After, o) || !areRivals(c.After.GitOps.Deployer, p.After.GitOps.Deployer) {
				continue
			}
			delete(fresh, keyOf(p.After, o))
			c.Changes.Contests = append(c.Changes.Contests, model.Contest{
				Object: c.object.Subject(), Deployer: c.After.GitOps.Deployer.Subject, Rival: p.After.GitOps.Deployer.Subject, Theirs: o.Subject(),
			})
		}
	}
}

// areRivals reports whether two deployers surely run side by side. Applications in different folders are often alternatives.
func areRivals(a, b *model.Deployer) bool {
	if a.Kind == b.Kind && a.Name == b.Name {
		return false
	}
	if a.Kind != string(deploy.Application) && b.Kind != string(deploy.Application) {
		return true
	}
	destination := func(d *model.Deployer) string {
		to := d.At.Object.Get("spec", "destination")
		return to.Get("server").Text() + to.Get("name").Text()
	}
	return a.Parent == b.Parent && destination(a) == destination(b) && !model.IsUnknown(destination(a))
}
