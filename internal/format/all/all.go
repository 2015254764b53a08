// Package all lists the formats that planreview reads.
package all

import (
	"github.com/planreview/planreview/internal/crosslink"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/embedded"
	"github.com/planreview/planreview/internal/format/images"
	"github.com/planreview/planreview/internal/format/kubernetes"
	"github.com/planreview/planreview/internal/format/kubernetes/custom"
	"github.com/planreview/planreview/internal/format/kubernetes/gateway"
	"github.com/planreview/planreview/internal/format/nomad"
	"github.com/planreview/planreview/internal/format/siblings"
	"github.com/planreview/planreview/internal/format/terraform"
	"github.com/planreview/planreview/internal/format/terraform/plan"
)

// Formats are in the order in which they want and relate. Each sees what those before it have done.
var Formats = []format.Format{
	kubernetes.Format, custom.Format, gateway.Format, terraform.Format, nomad.Format, crosslink.Format, embedded.Format, siblings.Format, plan.Format, images.Format,
}
