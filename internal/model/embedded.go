package model

// Language is the syntax of a text inside a value.
type Language string

// The languages that are parsed.
const (
	YAML        Language = "YAML"
	JSON        Language = "JSON"
	TOML        Language = "TOML"
	XML         Language = "XML"
	Shell       Language = "shell"
	Nginx       Language = "nginx"
	ModSecurity Language = "ModSecurity"
)

// EmbeddedFault is a mistake that the change makes in a file or script which a value holds.
type EmbeddedFault struct {
	At Site `json:"at"`
	// Name is the file's name, or the field that holds it.
	Name     string   `json:"name"`
	Language Language `json:"language"`
	// Cause is a clause that never quotes the text. It is "" for something that is defined twice.
	Cause string `json:"cause"`
	// Repeats is what is defined twice: a key, an attribute, a location or a rule ID. Other is its other place.
	Repeats string `json:"repeats"`
	Other   Site   `json:"other"`
	// Repeated is the key or ID itself, or "" where that may not be shown.
	Repeated string `json:"repeated"`
	// Parsed is set when the same text parsed at the base.
	Parsed bool `json:"parsed"`
}
