package report

// Plan is the summary of one Terraform plan.
type Plan struct {
	Name   string `json:"name"`
	Counts Counts `json:"counts"`
}

// Counts tallies a plan's resources. A replacement counts once, under Replace.
// A move or import counts on top of the resource's action.
type Counts struct {
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
	Move    int `json:"move"`
	Import  int `json:"import"`
	Forget  int `json:"forget"`
}
