// Package model holds what was loaded: targets, objects, workloads and values with their origins.
// The JSON tags define the policy input, which is a released format: add to it, never rename.
package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/source"
)

// TargetKind says which format reads a unit.
type TargetKind string

// The kinds of target.
const (
	Overlay       TargetKind = "kustomize"
	Manifests     TargetKind = "manifests"
	Chart         TargetKind = "helm"
	TerraformRoot TargetKind = "terraform"
	NomadJob      TargetKind = "nomad"
	AnsibleRole   TargetKind = "ansible"
	PlanFile      TargetKind = "plan"
	Helmfile      TargetKind = "helmfile"
)

// Unit is one thing that is applied as a whole. Path is a folder or a job file, from the repository root.
type Unit struct {
	Path string     `json:"path"`
	Kind TargetKind `json:"kind"`
	// Variant tells apart the ways in which one folder is deployed: its deployer, or else a file of values.
	Variant string `json:"variant"`
	// Cluster is set where a deployer gives the variant. It is the root that the deployer descends from, or its destination.
	Cluster string `json:"cluster"`
}

// FullVariant is the variant as a report names it, with its cluster after an @.
func (u Unit) FullVariant() string { return strings.TrimSuffix(u.Variant+"@"+u.Cluster, "@") }

// Compare orders units by their paths.
func (u Unit) Compare(other Unit) int {
	return cmp.Or(cmp.Compare(u.Path, other.Path), cmp.Compare(u.Kind, other.Kind), cmp.Compare(u.Variant, other.Variant), cmp.Compare(u.Cluster, other.Cluster))
}

// Sorted sorts units in place and drops repeats.
func Sorted(units []Unit) []Unit {
	slices.SortFunc(units, Unit.Compare)
	return slices.Compact(units)
}

// Standing says whether a unit is meant to be applied as it is.
type Standing uint8

// The standings.
const (
	// Deployed is any unit against which nothing speaks.
	Deployed Standing = iota
	// A Fragment is a base that nothing here builds on. What it lacks, its users may supply.
	Fragment
	// An Orphan is an overlay that the kustomization above it leaves out, and that nothing else deploys.
	Orphan
	// Unused is both: a base that has been taken out of its overlays.
	Unused
	// A Template is not whole until someone fills it in, and nothing here does.
	Template
)

// IsPart reports whether the unit is built, if at all, as a part of something out of sight.
func (s Standing) IsPart() bool { return s == Fragment || s.IsLeftOut() }

// IsLeftOut reports whether the unit is known not to be deployed.
func (s Standing) IsLeftOut() bool { return s == Orphan || s == Unused }

// Sync says how a target is kept applied.
type Sync string

// The ways to sync. Without one, a target is applied by hand or by a pipeline, and perhaps only once.
const (
	SyncUpdates   Sync = "updates"   // an object that cannot be updated fails the sync
	SyncRecreates Sync = "recreates" // it is deleted and created instead
)

// Facts is what a loader learns from one target alone.
type Facts struct {
	// Environment is the name that the settings give the target, or else one that its path suggests, such as prod, or "".
	Environment string `json:"environment"`

	// Sync says how Argo CD or Flux applies the target, if either does.
	Sync Sync `json:"sync"`
	// GitOps is what is known of the target's deployer, and of those among its objects.
	GitOps GitOps `json:"gitops"`

	Objects        []*Object        `json:"objects"`
	Workloads      []*Workload      `json:"workloads"`
	Faults         []Fault          `json:"faults"`
	Credentials    []Credential     `json:"credentials"`
	Releases       []Release        `json:"releases"`
	Kustomize      []KustomizeEntry `json:"kustomize"`
	Openings       []Opening        `json:"openings"`
	Sources        []Source         `json:"sources"`
	NomadGroups    []*NomadGroup    `json:"nomad_groups"`
	UnsetVariables []UnsetVariable  `json:"unset_variables"`
	// EmbeddedFaults are only those in the texts that the change alters.
	EmbeddedFaults []EmbeddedFault `json:"embedded_faults"`
	// Excerpts hold the scripts and files of what is not among the objects: Nomad tasks and user data.
	Excerpts []*Object `json:"-"`
	// Terraform is null for any other kind of target.
	Terraform *Module `json:"terraform"`
	// Plan is null for any target but a plan.
	Plan *Plan `json:"plan"`
}

// Target is a unit as one side of the change has it. It never changes once it is loaded.
type Target struct {
	Unit
	Facts
	Standing Standing
	Gaps     []Gap
	// Files are all that loading it read. Verbatim are those among them whose comments and layout are deployed too.
	Files, Verbatim []string
	// Jobs are the Nomad jobs, as objects to compare.
	Jobs []*Object
	// LeftOut holds the objects of files that lie beside a kustomization but are not listed in it.
	LeftOut []*Object
	// Variables holds the lines that set a Jinja template's variables.
	Variables map[string]source.Range
	// Installs are the charts that were rendered for it.
	Installs []Install
}

// Install is a chart's name, and that of its release.
type Install struct {
	Chart, Release string
	// Nameless is set when the release has the name that kustomize gives where there is none.
	Nameless bool
}

// FaultCode tells apart the faults that something treats in its own way. It is "" for any other.
type FaultCode string

// The codes of faults.
const (
	// UnknownField is a misspelt or misplaced field, which leaves the right one unset.
	UnknownField FaultCode = "unknown_field"
	// Omission is a missing field, which a later patch may supply.
	Omission FaultCode = "omission"
	// MissingValue is a value that a template reads, and that whoever installs it may supply.
	MissingValue FaultCode = "missing_value"
	// StrayPatch is a patch for an object that is not there.
	StrayPatch FaultCode = "stray_patch"
)

// Fault is a reason why a tool would reject a target. Its texts never quote a value.
type Fault struct {
	At Site `json:"at"`
	// Tool picks the rule that reports it, such as kustomize or yaml.
	Tool string    `json:"tool"`
	Code FaultCode `json:"code"`
	// Doubtful is set when it rests on a definition or table that the cluster may not have in that version, or on values known in part.
	Doubtful bool `json:"doubtful"`
	// Subject names the rejected object, where the rest of the target still loads.
	Subject string `json:"subject"`
	// Cause is a sentence, with names in backticks.
	Cause string `json:"cause"`
	// Fix replaces the rule's general advice when it is set.
	Fix string `json:"fix"`
	// Related are other places with the same fault, and Causes those that may be to blame for this one.
	Related []Site `json:"related"`
	Causes  []Site `json:"causes"`
	// Before is where the base declared what is now missing, or null.
	Before Site `json:"before"`
	// Lacks is the full address of a Terraform declaration that is missing.
	Lacks string `json:"-"`
}
