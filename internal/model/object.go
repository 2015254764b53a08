package model

import (
	"cmp"
	"slices"
	"strings"
)

// Platform is the system that an object or workload is written for.
type Platform string

// The platforms.
const (
	Kubernetes Platform = "kubernetes"
	Terraform  Platform = "terraform"
	Nomad      Platform = "nomad"
	ECS        Platform = "ecs"
	CloudRun   Platform = "cloud_run"
	Lambda     Platform = "lambda"
)

// Object is one thing that a target deploys.
type Object struct {
	// ID is unique within a target, and pairs the object with itself across the change.
	ID         string   `json:"id"`
	At         Site     `json:"at"`
	Platform   Platform `json:"platform"`
	APIVersion string   `json:"api_version"`
	Kind       string   `json:"kind"`
	Namespace  string   `json:"namespace"`
	// Name lacks the hash that a kustomize generator adds. The body has the full name.
	Name string `json:"name"`
	// Body is the object as it would be applied, with each secret replaced by a marker.
	// It holds maps, lists, strings, booleans, int64, float64 and json.Number.
	Body map[string]any `json:"body"`

	// Authored identifies the object as it was written, before any overlay renamed it.
	Authored string  `json:"-"`
	Origins  Origins `json:"-"`
	// Environment names the var file or inventory that a Nomad job was read with.
	Environment string `json:"-"`
	// Generator is the ApplicationSet that makes the object, if one does.
	Generator *Object `json:"-"`
	// Guessed is set when it does so only if a cluster or an API agrees.
	Guessed bool `json:"-"`
	// Partial is set when something that the review cannot see adds to the object.
	Partial bool `json:"-"`
	// Written returns the text that a value had before any overlay changed it. It is nil outside overlays.
	Written func(Path) Value `json:"-"`
	// Original is the body as it was built, secrets included. It is kept only for conftest policies.
	Original map[string]any `json:"-"`
}

// Identity is the same for one authored object in every target that deploys it.
func (o *Object) Identity() string { return cmp.Or(o.Authored, o.ID) }

// Root returns the top of the body.
func (o *Object) Root() Node { return Node{At: Site{Object: o}, Value: o.Body} }

// Get follows field names and list indexes from the top of the body.
func (o *Object) Get(steps ...string) Node { return o.Root().Get(steps...) }

// Group returns the Kubernetes API group, which is "" for the core group.
func (o *Object) Group() string {
	group, _, found := strings.Cut(o.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// Subject returns the short form in which facts name an object.
func (o *Object) Subject() Subject {
	return Subject{At: Site{Object: o}, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// Subject names an object without carrying its body.
type Subject struct {
	At        Site   `json:"at"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// toolGroups mark files that look like manifests but configure a tool.
var toolGroups = []string{
	"kustomize.config.k8s.io", "skaffold", "kind.x-k8s.io", "k3d.io", "eksctl.io", "backstage.io", "viaduct.ai",
	"kpt.dev", "config.kubernetes.io", "blueprints.cloud.google.com", "cli.kyverno.io", "chainsaw.kyverno.io", "kuttl.dev",
}

// IsToolGroup reports whether an API group is that of a tool's settings, which no cluster serves.
func IsToolGroup(group string) bool {
	return slices.Contains(toolGroups, group) || strings.HasSuffix(group, ".backstage.io")
}
