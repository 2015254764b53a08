// Package link resolves the references between objects: found, absent or unknown.
package link

import "github.com/planreview/planreview/internal/model"

// World is the loaded targets of one side of the change.
type World struct{}

// NewWorld indexes targets. base is nil for the base itself, and under lint.
func NewWorld(_ []*model.Target, _ *World) *World { return &World{} }

// Links resolves one target's references.
func (w *World) Links(_ *model.Target) model.Links { return model.Links{} }
