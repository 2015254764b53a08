package report

import (
	"fmt"
	"strings"
)

// Severity says how sure and how grave a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Rank orders severities, the gravest highest. It is 0 for anything that is not a severity.
func (s Severity) Rank() int {
	switch s {
	case Error:
		return 3
	case Warning:
		return 2
	case Note:
		return 1
	default:
		return 0
	}
}

// Threshold is the least severity that fails a review.
type Threshold string

// The thresholds.
const (
	FailOnError   Threshold = "error"
	FailOnWarning Threshold = "warning"
	FailNever     Threshold = "never"
)

// ParseThreshold checks a threshold that a user gave.
func ParseThreshold(text string) (Threshold, error) {
	switch t := Threshold(text); t {
	case FailOnError, FailOnWarning, FailNever:
		return t, nil
	default:
		return "", fmt.Errorf("%q is not a threshold. Use error, warning or never", text)
	}
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// AtBase is set when the place is in the base commit, because the head no longer has it.
	AtBase bool `json:"at_base,omitempty"`
	// NoSource is set when File only names a plan, and is no file of the repository to link to.
	NoSource bool `json:"no_source,omitempty"`
}

// Finding is one cause, however many targets it shows in.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Message is the title followed by the detail.
	Message string `json:"message"`
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix"`
	// Snippet is code to add somewhere, such as a moved block.
	Snippet string `json:"snippet,omitempty"`
	// Suggestion, when set, is certain to fix the finding if it replaces the whole line.
	Suggestion string `json:"suggestion,omitempty"`
	Place
	Targets []string `json:"targets"`
	// Variants name the deployers or files of values, among those of the targets, that it shows with.
	Variants []string  `json:"variants"`
	Related  []Related `json:"related"`
	// Fingerprint stays the same while the finding does, wherever its line moves.
	Fingerprint string `json:"fingerprint"`
	// Destroys is the address of the resource whose loss it tells, if it does.
	Destroys string `json:"-"`
}

// Family returns the part of the rule's ID before the slash.
func (f Finding) Family() string {
	family, _, _ := strings.Cut(f.Rule, "/")
	return family
}

// Related is another place that a finding's evidence rests on.
type Related struct {
	Place
	Message string `json:"message"`
}
