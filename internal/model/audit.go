package model

// Audit is what the values of a root's resources say against each other, and against the limits of their cloud.
type Audit struct {
	Clashes  []NameClash       `json:"name_clashes"`
	Breaches []Breach          `json:"breaches"`
	Denied   []DeniedSecret    `json:"denied_secrets"`
	Exposed  []UnguardedCreate `json:"unguarded"`
	// Claims are the names that the change newly takes, which other roots may hold.
	Claims []Claim `json:"-"`
}

// Claim is a resource's hold on a name in the cloud.
type Claim struct {
	At      Site   `json:"at"`
	Address string `json:"address"`
	Type    string `json:"type"`
	// Module is the address of the module instance that declares it, or "".
	Module string `json:"module"`
	// Argument holds the name, and Name is its value with ${…} around each unknown part.
	Argument string `json:"argument"`
	Name     string `json:"name"`
	// Within are the other arguments that are set, and that the name is unique within.
	Within []string `json:"within"`
	// Scope is equal for equal values of those and of the provider's settings, and Condition for equal unknown counts.
	Scope, Condition string `json:"-"`
	// Configured is set when the provider has settings, Placed when the scope is all known, and Anchored when it
	// also names the account, or needs none.
	Configured, Placed, Anchored bool `json:"-"`
}

// NameClash is two resources that claim one name.
type NameClash struct {
	Claim
	Other Claim `json:"other"`
	// Root is the folder of the other, or "" when it is this one.
	Root string `json:"root"`
}

// Breach is a value that its cloud or provider is known to refuse.
type Breach struct {
	At       Site   `json:"at"`
	Address  string `json:"address"`
	Argument string `json:"argument"`
	Value    string `json:"value"`
	// Must is a clause that follows "must".
	Must string `json:"must"`
	// Given are the arguments beside it that bring the limit about.
	Given []Premise `json:"given"`
	// Certain is unset when the instance may not exist or is imported, a default may be overridden, or a remote module gets the value.
	Certain bool `json:"certain"`
}

// Premise is an argument and the value that it has or lists.
type Premise struct {
	At    Site   `json:"at"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

// DeniedSecret is a secret of an ECS container that the execution role cannot read, although it can read another.
type DeniedSecret struct {
	At   Site   `json:"at"`
	Name string `json:"name"`
	// Role is the role's address, and Action what it would need.
	Role   string `json:"role"`
	Action string `json:"action"`
	// Granted is a secret that it can read, and Grant the list that says so.
	Granted string `json:"granted"`
	Grant   Site   `json:"grant"`
}

// UnguardedCreate is a new resource without a protection that all its like have.
type UnguardedCreate struct {
	At       Site   `json:"at"`
	Address  string `json:"address"`
	Argument string `json:"argument"`
	// Neighbours are their addresses within the module, and Example is the argument in one of them.
	Neighbours []string `json:"neighbours"`
	Example    Site     `json:"example"`
}

// Basis says how far the repository decides a known value. A greater one is less sure.
type Basis uint8

// The bases.
const (
	Stated Basis = iota
	// ByDefault is a value that rests on a default of a root, which whoever runs it may override.
	ByDefault
	// StandIn rests on a default that is empty, on a variable that a script sets, or on a sample file.
	StandIn
)
