package model

// Reading is which variables a module or a job declares, and what reads them.
type Reading struct {
	Variables []DeclaredInput
	// Places are its arguments, by their paths.
	Places map[string]*Place
}

// DeclaredInput is a variable. Given is a line that passes it a value, or the zero Site.
type DeclaredInput struct {
	Name      string
	At, Given Site
}

// Place is what stands in the arguments of one path: the addresses that they refer to, and digests of their constants.
type Place struct {
	At        Site
	Refers    map[string]bool
	Constants map[uint64]bool
}

// UnreadInput is a variable that nothing reads, and that is new or was read at the base.
type UnreadInput struct {
	At   Site   `json:"at"`
	Name string `json:"name"`
	// Owner is the module's folder, or the job's file.
	Owner string `json:"owner"`
	New   bool   `json:"new"`
	// Given is a line that passes it a value, or null.
	Given Site `json:"given"`
	// Replaced is an argument that read it and now has a constant instead, or null.
	Replaced Site `json:"replaced"`
}
