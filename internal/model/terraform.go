package model

import (
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/source"
)

// ModuleRole says who calls a Terraform target.
type ModuleRole string

// The roles.
const (
	// RootModule is applied by people and pipelines.
	RootModule ModuleRole = "root"
	// PublishedModule is called from other repositories.
	PublishedModule ModuleRole = "published"
	// ExampleModule shows or tests another module, so nobody depends on it.
	ExampleModule ModuleRole = "example"
)

// Module is what the source of a Terraform target says.
type Module struct {
	Role        ModuleRole     `json:"role"`
	BrokenCalls []BrokenCall   `json:"broken_calls"`
	BrokenHops  []CloudHop     `json:"broken_hops"`
	UserData    []UserDataLeak `json:"user_data"`
	Audit

	// Interface is nil when a file could not be read. Rules see only how it and the blocks change.
	Interface *Interface   `json:"-"`
	Blocks    []StateBlock `json:"-"`
	Moves     []Move       `json:"-"`
	// Declaration returns the site of whatever has a full address, or the zero Site.
	Declaration func(address string) Site `json:"-"`
	// SoundAttributes holds the IDs of the attributes in calls and .tfvars files that their variables' types take.
	SoundAttributes map[string]bool `json:"-"`
	SoundHops       []SoundHop      `json:"-"`
	Traffic         []NodeTraffic   `json:"-"`
	HostPorts       []HostPort      `json:"-"`

	// IsUnit is set when Terragrunt runs it.
	IsUnit bool `json:"-"`
	// Deployments is empty for anything but a root.
	Deployments []Deployment      `json:"-"`
	State       Backend           `json:"-"`
	Providers   []ProviderVersion `json:"-"`
	// Conduct holds a digest of each block's lifecycle and provisioners, by its address.
	Conduct map[string]Node `json:"-"`
	// Readings says what reads the variables of each module with one of some files, by its folder.
	Readings func(wanted func(file string) bool) map[string]Reading `json:"-"`
	// Premature holds the faults that depend on what the base has created.
	Premature []Premature `json:"-"`
}

// CallProblem is a way in which a caller and a module disagree.
type CallProblem string

// The problems of a call.
const (
	MissingArgument  CallProblem = "missing"
	UnknownArgument  CallProblem = "unknown"
	MistypedArgument CallProblem = "mistyped"
	MissingOutput    CallProblem = "output"
	// IgnoredValue is a setting that names no variable, which Terraform at most warns of.
	IgnoredValue CallProblem = "ignored"
	// UnsetInput is a required variable that a Terragrunt unit does not set, and that its environment may.
	UnsetInput CallProblem = "unset"
	// UnknownFlag is a -var that names no variable, which Terraform rejects.
	UnknownFlag CallProblem = "flag"
	// InvalidValue is a value that a validation rejects.
	InvalidValue CallProblem = "invalid"
	// DroppedAttribute is an attribute that the variable's type lacks, which Terraform discards in silence.
	DroppedAttribute CallProblem = "dropped"
)

// BrokenCall is a disagreement between a module and a module block or .tfvars file.
type BrokenCall struct {
	At      Site        `json:"at"`
	Problem CallProblem `json:"problem"`
	// Caller is the module block's address or the file's path, and Module the folder that it calls.
	Caller string `json:"caller"`
	Module string `json:"module"`
	// Name is the argument or output, and Nearest what was most likely meant, or "".
	Name    string `json:"name"`
	Nearest string `json:"nearest"`
	// Declared is the declaration of Name or Nearest.
	Declared Site `json:"declared"`
	// Reason is a clause that says why a value does not fit its type.
	Reason string `json:"reason"`
	// Before is where the base declared what is now missing, or null.
	Before Site `json:"before"`
	// Lacks is the full address of the variable or output that is missing, or that lacks an attribute.
	Lacks string `json:"-"`
}

// Interface is what callers see of a module. Its functions search the repository, so they are called only for what changed.
type Interface struct {
	Variables []*Variable
	Outputs   []Output
	Setters   func(variable string) []Setter
	Uses      func(variable string) Uses
	// RunBy reports whether a file is a script that is known to run the root, and SetBy returns what it sets.
	RunBy func(file string) bool
	SetBy func(file string) []Setter
	// MayGet reports whether a variable that a file no longer sets may have its value from another, such as one of those changed.
	MayGet func(variable string, changed []string) bool
	// UnsetIn returns the .tfvars files of the environments that leave a variable out.
	UnsetIn func(variable string) []string
	// Readers returns the lines of other roots and scripts that read an output.
	Readers  func(output string) []Setter
	Declares func(address string) bool
	// Mask takes the secrets out of a named text, as any part of a default needs before it is shown.
	Mask func(name, text string) (string, *Leak)
}

// Variable is an input of a module.
type Variable struct {
	At, TypeAt, DefaultAt Site
	Name, Description     string
	Required, Nullable    bool
	// Sensitive is also set for a credential-like name.
	Sensitive bool
	Type      cty.Type
	Optionals *typeexpr.Defaults
	Default   cty.Value
	// Validated is set when it has a validation block.
	Validated bool
	// Samples are values that its validations mention, and their neighbours.
	Samples func() []cty.Value
	// Validate returns StatusAbsent with the condition that rejects a value, and StatusFound when all accept it.
	Validate func(value cty.Value) (Status, Site)
}

// Output is a result of a module. Value is equal for equal expressions.
type Output struct {
	At    Site
	Name  string
	Value uint64
	// Needs are the addresses that its value refers to.
	Needs []string
	// Blank is set for an output that is always empty.
	Blank bool
}

// SetterForm says how a root's variable gets its value.
type SetterForm string

// The forms of a setter.
const (
	SetByValues     SetterForm = "tfvars"
	SetByScript     SetterForm = "script"
	SetByTerragrunt SetterForm = "terragrunt"
)

// Setter is a line that gives a root's variable a value. A line that reads an output has only At and File.
type Setter struct {
	At   Site       `json:"at"`
	File string     `json:"file"`
	Form SetterForm `json:"form"`
	// PassedOn is set when the line only hands on a value that is kept outside the repository.
	PassedOn bool `json:"passed_on"`
	// Flag is set for a -var, which Terraform rejects when it names no variable.
	Flag bool   `json:"flag"`
	Name string `json:"-"`
}

// Uses lists the addresses of the blocks that a variable ends up in.
type Uses struct {
	Blocks []string
	// Repeats are those whose count or for_each it decides.
	Repeats []string
}

// StateBlock is a resource or module call, which the state knows by its address.
type StateBlock struct {
	At Site
	// Address has no instance keys, and Type is a module's source.
	Address, Type string
	// Remote is set for a module from a registry or another repository.
	Remote bool
	// Repeat is count, for_each or "".
	Repeat   string
	RepeatAt Site
	// Least and Most bound its count, as far as the expression alone does. Most is -1 when nothing does.
	Least, Most int
	// NamedBy is the argument that says what it is called in the cloud, or "". Name returns that, as far as it is known.
	NamedBy string
	Name    func() string
	// Instances returns those of a resource under the first environment's values, and false when its keys are unknown.
	Instances func() ([]Instance, bool)
	// Arguments returns a digest of each argument's source.
	Arguments func() map[string]uint64
}

// Instance is one instance of a resource. Key has its brackets, and is "" without count and for_each.
type Instance struct {
	Key  string
	Name func() string
	// Settings returns a digest of its arguments' values.
	Settings func() uint64
}

// Move is a moved block. A removed block has no To, and an import block no From.
// The addresses have no instance keys, and FromKey is the one that ends From.
type Move struct {
	From, To, FromKey string
	// ToAt is the line of the destination.
	ToAt source.Range
}

// ShortType abridges a type whose attributes would fill a message.
func ShortType(text string) string {
	outer, _, isObject := strings.Cut(text, "object(")
	if !isObject {
		return text
	}
	return outer + "object" + strings.Repeat(")", strings.Count(outer, "("))
}

// ModuleChanges is how a Terraform target changes for those who depend on it.
type ModuleChanges struct {
	RemovedVariables  []RemovedVariable  `json:"removed_variables"`
	RequiredVariables []RequiredVariable `json:"required_variables"`
	NarrowedVariables []NarrowedVariable `json:"narrowed_variables"`
	Defaults          []DefaultChange    `json:"defaults"`
	RemovedOutputs    []RemovedOutput    `json:"removed_outputs"`
	Addresses         []AddressChange    `json:"addresses"`
	Crossings         []Crossing         `json:"crossings"`
	// Resources is what the source says will happen to them. With a plan, it keeps only what that leaves unknown.
	Resources    []*PlanChange   `json:"resources"`
	LostGuards   []LostGuard     `json:"lost_guards"`
	DroppedMoves []DroppedMove   `json:"dropped_moves"`
	States       []StateChange   `json:"states"`
	Versions     []VersionChange `json:"versions"`
	// RemovedResources is empty for a root that has a plan, which says what is really destroyed.
	RemovedResources []RemovedResource `json:"removed_resources"`
}

// RemovedResource is a resource whose block is gone, with no moved or removed block and no likely successor.
type RemovedResource struct {
	Before  Site   `json:"before"`
	Address string `json:"address"`
	Type    string `json:"type"`
	// Doubtful is set when it may have had no instance, may live on in a remote module, or may be left in place.
	Doubtful bool `json:"doubtful"`
}

// Declaration is a variable as one side has it.
type Declaration struct {
	At       Site     `json:"at"`
	Name     string   `json:"name"`
	Required bool     `json:"required"`
	Setters  []Setter `json:"setters"`
}

// RemovedVariable is a variable that is gone or has a new name.
type RemovedVariable struct {
	Before Declaration `json:"before"`
	// After is the variable that takes its place, or null.
	After *Declaration `json:"after"`
	// Stale are the lines that still set the old name.
	Stale []Setter `json:"stale"`
	// Used is set when anything depended on it, and Outlived when some of that is still there.
	Used     bool `json:"used"`
	Outlived bool `json:"outlived"`
	// Repeats are the remaining blocks whose count or for_each it decided.
	Repeats []string `json:"repeats"`
}

// Requirement says why a variable needs a value that it may not get.
type Requirement string

// The causes of a requirement.
const (
	NewVariable Requirement = "new"
	LostDefault Requirement = "default"
	LostValue   Requirement = "value"
)

// RequiredVariable is a variable that callers must set, and did not have to or no longer do.
type RequiredVariable struct {
	Declaration
	Cause Requirement `json:"cause"`
	// UnsetIn are the environments' .tfvars files that leave it out.
	UnsetIn []string `json:"unset_in"`
	// Before is the line of a script or Terragrunt file that set it until now, or null.
	Before *Setter `json:"before"`
}

// NarrowedVariable is a variable that rejects or drops values that it took before.
type NarrowedVariable struct {
	Declaration
	// Reason is a clause that follows the variable's name.
	Reason string `json:"reason"`
	// Loose is set when the type only spells out what sensible values already were.
	Loose bool `json:"loose"`
	// Way says how it narrows.
	Way Narrowing `json:"way"`
}

// DefaultChange is a default that differs after conversion. From and To are "" when they cannot be shown.
type DefaultChange struct {
	At Site `json:"at"`
	// Name goes on to the attribute that differs.
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// RemovedOutput is an output that is gone. Renamed is a new one with the same value, or "".
type RemovedOutput struct {
	Before  Declaration `json:"before"`
	Renamed string      `json:"renamed"`
	// Outlived is set when what it showed is still there.
	Outlived bool `json:"outlived"`
	// Readers are lines that still read a root's output of this name.
	Readers []Setter `json:"readers"`
}

// AddressChange is a resource or module whose address changes with no moved block.
type AddressChange struct {
	At Site `json:"at"`
	// From and To are relative to the folder in which the moved block belongs. They are equal when only the keys change.
	From string `json:"from"`
	To   string `json:"to"`
	// RepeatBefore and RepeatAfter are count, for_each or "".
	RepeatBefore string `json:"repeat_before"`
	RepeatAfter  string `json:"repeat_after"`
	// Keys pairs the instances that change their keys, where the source decides them.
	Keys []KeyChange `json:"keys"`
	// Retyped is set when the resource type changes to a twin, such as its _v1, which most providers cannot move between.
	Retyped bool `json:"retyped"`
	// Astray is where a moved block sends From, when nothing has that address.
	Astray string `json:"astray"`
	// Imported is set when an import block fills To, and nothing lets go of From.
	Imported bool `json:"imported"`
}

// KeyChange is one instance's old and new key, each with its brackets or "".
type KeyChange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Narrowing is a way in which a variable takes less than it did.
type Narrowing string

// The ways to narrow. A variable that only rejects more has none of these.
const (
	Retyped           Narrowing = "retyped"
	RequiresAttribute Narrowing = "requires_attribute"
	DropsAttribute    Narrowing = "drops_attribute"
)
