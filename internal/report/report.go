// Package report holds what a review concluded: the one value that every output renders.
// The JSON tags define the output of --format json, which is a released format: add to it, never rename.
//
// Titles, details, fixes and reasons are plain text in which backticks mark code.
// They quote the repository, so a renderer must escape everything else.
package report

import (
	"errors"
	"strings"
)

// Version is the version of the JSON format.
const Version = 1

// Report is the result of one review or lint.
type Report struct {
	Version int `json:"version"`
	// Base and Head are commit IDs. Head is "" for a working tree, and both are "" under lint.
	Base     string          `json:"base,omitempty"`
	Head     string          `json:"head,omitempty"`
	Findings []Finding       `json:"findings"`
	Fixed    []Finding       `json:"fixed"`
	Images   []Image         `json:"images"`
	Charts   []Chart         `json:"charts"`
	Versions []VersionChange `json:"versions"`
	Objects  []Object        `json:"objects"`
	Plans    []Plan          `json:"plans"`
	Skipped  []Skip          `json:"skipped"`
	// Resources is what the source says of the roots without a plan. Forecasts has the same, summed up as plans are.
	Resources []Resource `json:"resources"`
	Forecasts []Forecast `json:"forecasts"`
	// Files has every changed file. It is empty under lint.
	Files []File `json:"files"`
	// Targets lists what was reviewed, and Rules counts the rules that ran on each.
	Targets []string `json:"targets"`
	Rules   int      `json:"rules"`
	// Unplanned lists the Terraform roots that were reviewed from their source alone.
	Unplanned []string `json:"unplanned"`

	Waived []Waived      `json:"waived"`
	Setup  []SetupChange `json:"setup_changes"`
	// FailOn is the threshold in force: that of --fail-on, or else that of the settings.
	FailOn Threshold `json:"fail_on"`
	// FailOnNotReviewed is the setting of that name.
	FailOnNotReviewed bool `json:"fail_on_not_reviewed,omitempty"`
	// ImageBumpOnly is set when every changed line, in any file, only moves an image to another tag or digest.
	ImageBumpOnly bool `json:"image_bump_only,omitempty"`
	// Environments maps targets to the names that the settings give them.
	Environments map[string]string `json:"environments,omitempty"`
	// BadInput says, for each plan that could not be read, why. The review went on without it, and lists it as skipped.
	BadInput []string `json:"-"`
	// Unseen are the places that the skips which are not old concern.
	Unseen []Where `json:"-"`
	// Catalog describes the rules behind the findings.
	Catalog []Rule `json:"-"`
}

// New returns an empty report whose lists are not null.
func New() *Report {
	return &Report{
		Version: Version, Findings: []Finding{}, Fixed: []Finding{}, Images: []Image{}, Charts: []Chart{},
		Objects: []Object{}, Plans: []Plan{}, Skipped: []Skip{}, Targets: []string{}, Unplanned: []string{},
		Waived: []Waived{}, Setup: []SetupChange{}, FailOn: FailOnError, Versions: []VersionChange{}, Files: []File{},
		Resources: []Resource{}, Forecasts: []Forecast{},
	}
}

// Image is one container whose image changes in one target.
type Image struct {
	Target string `json:"target"`
	// Variant names the deployer or file of values, where the target has several.
	Variant   string `json:"variant,omitempty"`
	Workload  string `json:"workload"`
	Container string `json:"container"`
	From      string `json:"from"`
	To        string `json:"to"`
	// Change is major, minor, patch, digest, downgrade, other, added or removed.
	Change string `json:"change"`
	// Environment names the .tfvars file or workspace, in a Terraform root that has several.
	Environment string `json:"environment,omitempty"`
	// Elsewhere says what the same container runs in environments that the change leaves alone.
	Elsewhere []Running `json:"elsewhere,omitempty"`
}

// Chart is one remote Helm chart whose version changes in one target.
type Chart struct {
	Target string `json:"target"`
	// Variant names the deployer or file of values, where the target has several.
	Variant string `json:"variant,omitempty"`
	Release string `json:"release"`
	Chart   string `json:"chart"`
	From    string `json:"from"`
	To      string `json:"to"`
	// Resolved is the version that a range in To stood for when it was fetched.
	Resolved string `json:"resolved,omitempty"`
	// Change is major, minor, patch, downgrade or other.
	Change string `json:"change"`
}

// VersionKind says what a VersionChange is of.
type VersionKind string

// The kinds of remote part that have versions, besides charts.
const (
	Module   VersionKind = "module"
	Provider VersionKind = "provider"
	Base     VersionKind = "base"
)

// VersionChange is one remote part whose version changes in one target.
type VersionChange struct {
	Target  string      `json:"target"`
	Variant string      `json:"variant,omitempty"`
	Kind    VersionKind `json:"kind"`
	Name    string      `json:"name"`
	From    string      `json:"from"`
	To      string      `json:"to"`
	// Resolved is the version that a range in To stood for when it was fetched.
	Resolved string `json:"resolved,omitempty"`
	// Change has the values of an Image's.
	Change string `json:"change"`
}

// Running is the image that one target runs.
type Running struct {
	Target  string `json:"target"`
	Variant string `json:"variant,omitempty"`
	Image   string `json:"image"`
}

// Object is one built object that changes in one target.
type Object struct {
	Target string `json:"target"`
	// Variant names the deployer or file of values, where the target has several.
	Variant   string `json:"variant,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Action is create, update or delete.
	Action string  `json:"action"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is one value that changes. From is "" when it is added, and To when it is removed.
type Field struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Lines is set on the first of the fields of one text of many lines, and is the diff of that text.
	// Each starts with - or +, with a space for a heading around what follows, or with @ for its place.
	Lines []string `json:"lines,omitempty"`
	// Image is set when the image table already shows this change.
	Image bool `json:"image,omitempty"`
}

// Count returns the number of findings of one severity.
func (r *Report) Count(severity Severity) int {
	n := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Fails reports whether any finding is at or above the report's threshold, or a file is not reviewed that has to be.
func (r *Report) Fails() bool {
	return r.FailOn != FailNever &&
		(r.Count(Error) > 0 || r.FailOn == FailOnWarning && r.Count(Warning) > 0 || r.FailOnNotReviewed && r.CountFiles(NotReviewed) > 0)
}

// Trouble returns why the review could not do all that it was asked to, or nil.
func (r *Report) Trouble() error {
	if len(r.BadInput) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.BadInput, ".\n"))
}
