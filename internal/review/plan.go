package review

import "io"

// PlanInput is the output of `terraform show -json`, which may hold several plans.
type PlanInput struct {
	// Name says where it comes from, such as a file or an artifact. Messages quote it.
	Name string
	// Root is the folder of its Terraform root, from the top of the repository. When it is "", it is inferred.
	Root string
	// Near is the folder on disk that it was found in, if any. It tells apart roots that look alike.
	Near string
	// Open is called once. What it returns is read to its end and closed.
	Open func() (io.ReadCloser, error)
	// SkipIfBad lists an input that cannot be opened, or is no plan, as skipped instead of ending the run.
	SkipIfBad bool
}
