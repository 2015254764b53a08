package review

import (
	"context"

	"github.com/planreview/planreview/internal/load/nomad"
	"github.com/planreview/planreview/internal/model"
)

func loadNomad(_ context.Context, s *side, target *model.Target) error {
	nomad.Load(s.env, target)
	return nil
}
