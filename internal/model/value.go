package model

import "strings"

// State says how much is known about a value. Unknown never raises an alarm.
type State string

// The states of a value.
const (
	Known   State = "known"
	Absent  State = "absent"
	Unknown State = "unknown"
	Secret  State = "secret"
)

// UnknownText stands for the part of a text that the repository does not decide.
const UnknownText = "«unknown»"

// Value is a scalar with its origin.
type Value struct {
	At    Site  `json:"at"`
	State State `json:"state"`
	// Text has a marker in place of each secret, and UnknownText in place of each unknown part.
	Text string `json:"text"`
	// Leak is set when the value holds a credential.
	Leak *Leak `json:"leak"`
}

// NewValue returns a value whose state follows from its text and leak.
func NewValue(at Site, text string, leak *Leak) Value {
	v := Value{At: at, State: Known, Text: text, Leak: leak}
	switch {
	case leak != nil:
		v.State = Secret
	case IsUnknown(text):
		v.State = Unknown
	case text == "":
		v.State = Absent
	}
	return v
}

// IsUnknown reports whether a later step fills in part of a text.
func IsUnknown(text string) bool {
	return strings.Contains(text, UnknownText) || strings.Contains(text, "${") || strings.Contains(text, "{{") || strings.Contains(text, "$(")
}

// LeakForm says how a credential was recognised.
type LeakForm string

// The forms of a leak.
const (
	// LeakNamed is a literal under a flag, variable or key whose name says credential.
	LeakNamed LeakForm = "named"
	// LeakURL is a password in a URL.
	LeakURL LeakForm = "url"
	// LeakHeader is a literal in an Authorization header.
	LeakHeader LeakForm = "header"
	// LeakFormat is a literal in the format of a well-known kind of token.
	LeakFormat LeakForm = "format"
	// LeakExpanded is a variable that the platform fills from a secret before the process starts.
	LeakExpanded LeakForm = "expanded"
	// LeakTraced is a value that flows from a source known to be secret.
	LeakTraced LeakForm = "traced"
)

// Leak describes a credential without holding it.
type Leak struct {
	Form LeakForm `json:"form"`
	// Name is the flag, variable or key that carries it, or the kind of token.
	Name string `json:"name"`
	// Source names where an expanded or traced value comes from, and From is that place.
	Source string `json:"source"`
	From   Site   `json:"from"`
	// Certain is false when the value could also be a name or a placeholder.
	Certain bool `json:"certain"`
}

// Credential is a secret written into an object, outside its containers' arguments and environment.
type Credential struct {
	At    Site    `json:"at"`
	Owner Subject `json:"owner"`
	Leak  Leak    `json:"leak"`
}
