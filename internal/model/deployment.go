package model

// The actions that only the source has. A plan has them as remarks on another.
const (
	Moved    Action = "move"
	Imported Action = "import"
)

// OtherKeys is the key under which a shown map has the entries that are not known.
const OtherKeys = "…"

// Deployment is a root under one set of variables.
type Deployment struct {
	// Name is the file, workspace or both that tell it from the root's others.
	Name string
	// Values are the files that only some of the root's deployments read.
	Values []string
	// Defaulted is set when its variables may well be set from outside the repository.
	Defaulted bool
	// Evaluate lists what it holds. It may be called once.
	Evaluate func() *Configuration
}

// Configuration is all that a deployment would put into its state.
type Configuration struct {
	Instances []*ResourceInstance
	// Repetitions has each count and for_each, by the address of its block with the keys of the modules around it.
	Repetitions map[string]Repetition
	// Moves have their instance keys. A removed block that destroys is left out.
	Moves []Move
	// Providers and Outputs are given as instances, whose addresses start with provider. and output.
	Providers, Outputs []*ResourceInstance
	// Rename must be called before any value is read.
	Rename func(moved map[string]string)
	// Basis says how far the repository decides one of its values. It is costly.
	Basis func(Site) Basis
	// Finish returns the files that reading the values took, and what it had to leave.
	Finish func() (files []string, gaps []Gap)
}

// Repetition is a count or for_each.
type Repetition struct {
	Argument string
	// Unknown is set when it is not known which instances it gives.
	Unknown bool
	Value   func() *Object
}

// ResourceInstance is one instance of a resource, or of a call to a module that is not read.
type ResourceInstance struct {
	// Block is Address without its keys. Type is "" for a module.
	Address, Block, Type string
	// Value has the arguments as its body, with ${…} around how each unknown part is computed.
	Value func() *Object
	// Element is what gives it its place in a for_each.
	Element func() Site
	// Provider returns the address of its provider's block, which need not exist, or "" when that is unknown.
	Provider func() string
	// Ignored are the paths of ignore_changes. The empty one is all.
	Ignored []Path
	// Guard is its prevent_destroy, or the zero Site.
	Guard Site
}

// Backend is where a root keeps its state.
type Backend struct {
	At Site
	// Type is "" when the root names none, and Place holds the settings that say which state is meant, where they are known.
	Type  string
	Place map[string]string
	// ID is "" unless Place decides it.
	ID string
}

// StateChange is a root that starts to use another state, or that is removed.
type StateChange struct {
	// At is null when the root is removed.
	At     Site `json:"at"`
	Before Site `json:"before"`
	// From and To are settings with their values, such as key = "a". To is "" when the root is removed.
	From string `json:"from"`
	To   string `json:"to"`
	// Types are those of the resources that the old state holds.
	Types []string `json:"types"`
}

// LostGuard is a resource that no longer has prevent_destroy.
type LostGuard struct {
	Before  Site   `json:"before"`
	Address string `json:"address"`
}

// DroppedMove is a moved block that a published module no longer has, although it still has the resource.
type DroppedMove struct {
	At   Site   `json:"at"`
	From string `json:"from"`
	To   string `json:"to"`
}

// ProviderVersion is what a root's modules ask of a provider, and what its lock file pins.
type ProviderVersion struct {
	Name               string
	Constraint, Locked Value
	// IsModule is set for a module of this repository that is read at another commit.
	IsModule bool
}

// VersionChange is a provider or remote module whose version changes.
type VersionChange struct {
	At Site `json:"at"`
	// Kind is provider or module.
	Kind string `json:"kind"`
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
	Bump Bump   `json:"bump"`
	// Unread is set for a module whose gap tells its version.
	Unread bool `json:"-"`
}

// Forecast is what the source says that applying one deployment will do.
type Forecast struct {
	Variant string
	// Changes has one entry for each instance, in the order of the source.
	Changes []*PlanChange
	Outputs []PlanField
}
