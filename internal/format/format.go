// Package format is what the pipeline knows of every way of deploying. Each has its own package below this one.
//
// A format masks secrets before it returns a target, records bad input as a fault or a gap,
// and returns an error only when the whole run must stop.
package format

import (
	"context"
	"io"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/worker"
)

// Format finds, loads and relates the units of one way of deploying. Every field is optional.
type Format struct {
	// Kinds are those of the units that Index knows.
	Kinds []model.TargetKind
	// Expect guesses, from names alone, which kind of unit a changed file belongs to, where Reach takes a while to find out.
	// The rules are then prepared in the meantime. Otherwise it returns "", and leaves the cores to the work at hand.
	Expect func(r *Run, file string) model.TargetKind
	// Index returns what one side holds. It reads nothing until it is asked.
	Index func(*Side) Index
	// Wants returns the further units that the pairs so far call for.
	Wants func(context.Context, *Run, []*model.Pair) ([]Want, error)
	// Relate writes on the pairs what follows from both sides, or from several units. It changes no target.
	Relate func(*Run, []*model.Pair)
	// Ask writes on the pairs what servers say of them. It is called only when fetching is on.
	Ask func(context.Context, *Run, []*model.Pair) error
	// Renderers run in a worker, by name.
	Renderers map[string]worker.Renderer
}

// Index answers questions about one side, and reads only what each needs. It is safe for concurrent use.
type Index interface {
	// Reach returns the units that read one of the files, or would if it existed.
	Reach(files []string) []model.Unit
	// Has reports whether the side holds a unit.
	Has(model.Unit) bool
	// Load fills in a target that has only its unit and environment.
	Load(context.Context, *model.Target) error
}

// Want is a unit that the change's files do not lead to, and the part that it is to play.
type Want struct {
	model.Unit
	Part model.Part
}

// Wanted gives units one part.
func Wanted(part model.Part, units []model.Unit) []Want {
	wants := make([]Want, len(units))
	for i, unit := range units {
		wants[i] = Want{unit, part}
	}
	return wants
}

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
}
