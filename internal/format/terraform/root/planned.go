package root

import (
	"context"
	"slices"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Planned is one resource with the values that a plan gives it, on one side of its change.
type Planned struct {
	// Module has the keys of its module's instances and Prefix has none. Each ends in a dot unless it is "".
	Module, Prefix  string
	Type, Name, Key string
	Values          map[string]any
	Origins         func(at model.Path) []source.Range
	// Referent returns the address of the resource that a text identifies, or "".
	Referent func(at model.Path, text string) string
	Secret   func(marker string) *eval.Secret
}

// RunsCode reports whether a resource type holds containers, or other Kubernetes objects.
func RunsCode(resourceType string) bool {
	t := provider.Of(resourceType)
	return t.Payload != provider.NoPayload || t.Kind != ""
}

// CarriesTraffic reports whether a resource type is on the way from a load balancer to a process.
func CarriesTraffic(resourceType string) bool {
	return provider.Of(resourceType).Role != provider.NoRole
}

// Wired reports whether an attribute of a resource type bears on what runs there, or on how traffic reaches it.
func Wired(resourceType, attribute string) bool {
	t := provider.Of(resourceType)
	return t.Role != provider.NoRole && (len(t.Wiring) == 0 || slices.Contains(t.Wiring, attribute)) || RunsCode(resourceType)
}

// ReadPlanned gives a target the facts that the same resources would give it from source.
// It also returns their Kubernetes objects as a target of their own, in which Services can be linked to pods.
func ReadPlanned(ctx context.Context, env format.Env, target *model.Target, resources []Planned) (cluster *model.Target) {
	target.Terraform = &model.Module{}
	l := &loader{
		env: env, target: target, facts: target.Terraform, top: &module.Node{Module: &module.Module{}},
		users: func() users { return nil }, faulted: map[string]bool{}, getsSource: map[string]bool{},
	}
	e := &evaluation{loader: l, Evaluator: eval.New(ctx, env, l.top, eval.Inputs{}), network: map[*eval.Resource]*model.Object{}}
	byAddress := map[string]*eval.Resource{}
	for _, p := range resources {
		b := &module.Block{Kind: module.Resource, Type: p.Type, Name: p.Name, Address: p.Type + "." + p.Name}
		if lines := p.Origins(nil); len(lines) > 0 {
			b.Header = source.At(lines[0].File, lines[0].Line)
		}
		r := e.Given(b, p.Module, p.Prefix, p.Key)
		e.resources, byAddress[r.Address()] = append(e.resources, r), r
	}
	var objects []*model.Object
	e.onManifest = func(r *eval.Resource, manifest *eval.Value) {
		o := e.newObject(r, manifest.Via(r.Block.Header))
		o.Platform, o.Kind, o.APIVersion = model.Kubernetes, o.Get("kind").Text(), o.Get("apiVersion").Text()
		o.Namespace, o.Name = o.Get("metadata", "namespace").Text(), o.Get("metadata", "name").Text()
		if o.Name != "" && o.Kind != "" {
			objects = append(objects, o)
		}
	}
	for i, p := range resources {
		e.give(e.resources[i], p, byAddress)
	}
	e.readNetwork()
	e.record()
	for _, r := range e.resources {
		if t := provider.Of(r.Block.Type); t.Kind != "" && t.Payload == provider.NoPayload {
			e.readTyped(r, t.Kind)
		}
	}
	cluster = &model.Target{Unit: target.Unit}
	manifest.Collect(cluster, objects, env.Secrets)
	return cluster
}

// give sets the arguments that some check reads.
func (e *evaluation) give(r *eval.Resource, p Planned, byAddress map[string]*eval.Resource) {
	about := eval.Background{Origins: p.Origins, Secret: p.Secret, Referent: func(at model.Path, text string) *eval.Resource {
		return byAddress[p.Referent(at, text)]
	}}
	for name, value := range p.Values {
		if value != nil && value != "" && (Wired(p.Type, name) || slices.Contains(provider.Of(p.Type).UserData(), name)) {
			r.Give(name, value, about)
		}
	}
}
