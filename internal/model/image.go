package model

import "strings"

// Image is a container image reference, taken apart.
type Image struct {
	Value
	Repository string `json:"repository"`
	Tag        string `json:"tag"`
	Digest     string `json:"digest"`
}

// NewImage splits a reference. It accepts any text, since parts of a reference may be unknown.
func NewImage(at Site, reference string) Image {
	image := Image{Value: NewValue(at, reference, nil)}
	image.Repository, image.Digest, _ = strings.Cut(reference, "@")
	name := image.Repository
	// A colon before the last slash is a registry's port, and one inside ${NAME:=default} is not a separator.
	depth := 0
	for i := len(name) - 1; i >= 0 && (name[i] != '/' || depth > 0); i-- {
		switch {
		case name[i] == '}':
			depth++
		case name[i] == '{':
			depth--
		case name[i] == ':' && depth == 0:
			image.Repository, image.Tag = name[:i], name[i+1:]
			return image
		}
	}
	return image
}

// Bump is the kind of an image's change.
type Bump string

// The kinds of bump.
const (
	Major     Bump = "major"
	Minor     Bump = "minor"
	Patch     Bump = "patch"
	Digest    Bump = "digest"
	Downgrade Bump = "downgrade"
	Other     Bump = "other"
	Added     Bump = "added"
	Removed   Bump = "removed"
)

// DatabaseUpgrade is a database whose new image cannot read the data on the volume that it keeps.
type DatabaseUpgrade struct {
	At       Site    `json:"at"`
	Workload Subject `json:"workload"`
	Product  string  `json:"product"`
	// From and To are release series. Next is the one that can take over the data, or "" when none can.
	From string `json:"from"`
	To   string `json:"to"`
	Next string `json:"next"`
	// Mount is the volume's path in the container.
	Mount string `json:"mount"`
}
