package review

import (
	"context"

	"github.com/planreview/planreview/internal/load/terraform"
	"github.com/planreview/planreview/internal/model"
)

func loadTerraform(ctx context.Context, s *side, target *model.Target) error {
	return terraform.Load(ctx, s.env, target, s.index.Terraform(target.Path))
}
