package compare

import (
	"slices"

	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/source"
)

// retold maps a rule on the source to the rules on a plan that tell the same with more certainty.
var retold = map[string][]string{"breaking/address": {"plan/rename", "plan/data-loss"}}

// OneStory joins what the source shows with what plans show, and keeps one sighting of whatever shows in both.
func OneStory(inSource, inPlans []Sighting) []Sighting {
	if len(inPlans) == 0 {
		return inSource
	}
	inSource = slices.DeleteFunc(inSource, func(s Sighting) bool {
		return retold[s.Rule] != nil && slices.ContainsFunc(inPlans, func(p Sighting) bool {
			return slices.Contains(retold[s.Rule], p.Rule) && p.Snippet != "" && sameLines(s, p)
		})
	})
	return append(inSource, inPlans...)
}

// sameLines reports whether two sightings rest on a common line.
func sameLines(a, b Sighting) bool {
	return slices.ContainsFunc(a.At.Locate(), func(r source.Range) bool {
		return slices.ContainsFunc(b.At.Locate(), func(other source.Range) bool {
			return r.File == other.File && r.Line <= other.Last() && other.Line <= r.Last()
		})
	})
}

// JoinImages adds a plan's rows to those of the source.
func JoinImages(rows, planned []report.Image) []report.Image {
	return append(rows, planned...)
}
