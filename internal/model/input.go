package model

// InputVersion is the version of the policy input.
const InputVersion = 1

// Input is what the rules see: one target on one side of the change.
// Every site below a field named "before" lies in the base.
type Input struct {
	Version int  `json:"version"`
	Target  Unit `json:"target"`
	Facts
	Links Links `json:"links"`
	// Changes is empty at the base and under lint.
	Changes Changes `json:"changes"`
}

// Changes holds before and after pairs. A side that does not exist is null.
type Changes struct {
	Objects    []ObjectChange    `json:"objects"`
	Containers []ContainerChange `json:"containers"`
	Overridden []OverriddenBump  `json:"overridden"`
	Releases   []ReleaseChange   `json:"releases"`
	Databases  []DatabaseUpgrade `json:"databases"`
	Contests   []Contest         `json:"contests"`
	Teardowns  []Teardown        `json:"teardowns"`
	Terraform  ModuleChanges     `json:"terraform"`
	Slips      Slips             `json:"slips"`
	Unread     []UnreadInput     `json:"unread_inputs"`
}

// OverriddenBump is a new image in a base that no overlay runs, because each sets its own.
type OverriddenBump struct {
	Workload Subject `json:"workload"`
	Written  Image   `json:"written"`
	Runs     Image   `json:"runs"`
}

// ReleaseChange is a remote chart whose version changes.
type ReleaseChange struct {
	Before Release `json:"before"`
	After  Release `json:"after"`
	Bump   Bump    `json:"bump"`
}

// Action is what a change does to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// ObjectChange is an object that differs between base and head.
type ObjectChange struct {
	Action Action  `json:"action"`
	Before *Object `json:"before"`
	After  *Object `json:"after"`
	// KnownVersion is set when the base already used the API version of an object that is new to it.
	KnownVersion bool `json:"familiar"`
	// Elsewhere is set for a deleted object that another target still defines, or that a new remote part may.
	Elsewhere bool `json:"elsewhere"`
	// Successor is set for a deleted object that an overlay now builds under another name or namespace.
	Successor *Subject `json:"successor"`
	// Fate is set for a deleted object that is not simply pruned.
	Fate Fate `json:"fate"`
}

// ContainerChange is a container that is new, gone, or part of a workload that changed.
type ContainerChange struct {
	// Workload is that of the head where it still exists.
	Workload    Subject    `json:"workload"`
	Platform    Platform   `json:"platform"`
	Environment string     `json:"environment"`
	Before      *Container `json:"before"`
	After       *Container `json:"after"`
	// Missing is set when fetching is on, and the image's registry says that it has no such tag or digest.
	Missing bool `json:"missing"`
	// Bump is "" when the image stays the same.
	Bump Bump `json:"bump"`
}
