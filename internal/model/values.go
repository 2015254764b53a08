package model

// ValueAudit holds a chart's values against its templates, on demand.
type ValueAudit struct {
	// Chart differs when the templates, the dependencies or the keys of the defaults do, and Given when the keys of any values do.
	Chart, Given uint64
	Run          func() ValueUse
}

// ValueUse is what a chart makes of its values.
type ValueUse struct {
	Unread []UnreadValue
	// Read holds the names of the values that it is given and names, and Subcharts the entry of each dependency, by its key.
	Read      map[string]bool
	Subcharts map[string]Site
	// Keys holds the keys that the chart declares beside those that it is given, by their prefix.
	Keys  map[string][]string
	Reads []ValueRead
}

// UnreadValue is a value that the repository gives to a chart, and that nothing in the chart names.
type UnreadValue struct {
	At Site `json:"at"`
	// Name is its path with dots. Nearest is a like key that the chart has in its place, or "".
	Name    string `json:"name"`
	Nearest string `json:"nearest"`
	// Fetched is set for a remote chart, and Lost when the chart of the base read the value.
	Fetched bool `json:"fetched"`
	Lost    bool `json:"lost"`
	// Renamed is the entry of the dependency that has taken the place of the one that read it, or null.
	Renamed Site `json:"renamed"`
	// Prefix is Name without its last key, and Candidates are the keys that the chart has there and is not given.
	Prefix     string   `json:"-"`
	Candidates []string `json:"-"`
	// OnlyIfMisnamed is set for a key that the chart may have a use for, unless it was meant for a subchart.
	OnlyIfMisnamed bool `json:"-"`
}

// ValueRead is a value that a template reads, and that its chart's defaults lack.
type ValueRead struct {
	At Site `json:"at"`
	// Name is its path with dots. Nearest is a like key that the defaults have in its place, or "".
	Name    string `json:"name"`
	Nearest string `json:"nearest"`
	// IsSet is true when the unit gives it.
	IsSet bool `json:"-"`
}
