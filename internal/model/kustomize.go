package model

// Status is the outcome of looking something up.
type Status string

// The outcomes. Only StatusAbsent can raise an alarm.
const (
	StatusFound   Status = "found"
	StatusAbsent  Status = "absent"
	StatusUnknown Status = "unknown"
)

// KustomizeEntry is an entry of a kustomization that kustomize ignores in silence when it selects nothing.
type KustomizeEntry struct {
	At Site `json:"at"`
	// Field is patches or images. It is resources for a file beside the kustomization that none lists,
	// and outside for a file that lies outside the kustomization's folder.
	Field string `json:"field"`
	// Selects is the patch's target or the image's name, and Sets the image that it would become.
	Selects string `json:"selects"`
	Sets    string `json:"sets"`
	Status  Status `json:"status"`
	// Nearest is what an absent entry most likely meant, or "".
	Nearest string `json:"nearest"`
	// Broad is set for a selector without a name, or an entry of a shared component, which may be idle on purpose.
	Broad bool `json:"broad"`
	// Edited is set for a patch that matched nothing before either, and to which the change gives other content.
	Edited bool `json:"edited"`
	// Content is what a patch that matches nothing says.
	Content []Node `json:"-"`
}

// Release is a Helm chart that a target installs from elsewhere.
type Release struct {
	Subject
	Chart   string `json:"chart"`
	Version Value  `json:"version"`
	// Repository is equal for charts from one place. It can hold a credential.
	Repository string `json:"-"`
	// Given are the fields that decide what it renders to.
	Given []Node `json:"-"`
}

// Source is a folder or revision of a git repository that an Argo CD or Flux object deploys.
type Source struct {
	Owner    Subject `json:"owner"`
	Path     Value   `json:"path"`
	Revision Value   `json:"revision"`
	// Status says whether the path exists. It is unknown for another repository or revision.
	Status Status `json:"status"`
	// Removed is set when the base had the path.
	Removed bool `json:"removed"`
}
