// Package images looks at the images that a change names, whatever runs them: whether they exist, and can read their data.
package images

import (
	"context"
	"fmt"
	"slices"

	"github.com/planreview/planreview/internal/fetch"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Format has no units of its own.
var Format = format.Format{Relate: relate, Ask: ask}

func ask(ctx context.Context, r *format.Run, pairs []*model.Pair) error {
	type question struct {
		*model.Pair
		change *model.ContainerChange
		line   source.Range
		answer error
	}
	var questions []question
	for _, p := range pairs {
		for i, c := range p.Changes.Containers {
			if c.Bump == "" || c.After == nil || c.After.Image.State != model.Known || c.After.Image.Tag+c.After.Image.Digest == "" {
				continue
			}
			// What a fetched chart or base names by itself is its publisher's to get right.
			lines := c.After.Image.At.Locate()
			if j := slices.IndexFunc(lines, func(line source.Range) bool { return r.Change.Changed(line.File) }); j >= 0 {
				questions = append(questions, question{Pair: p, change: &p.Changes.Containers[i], line: lines[j]})
			}
		}
	}
	err := r.Each(ctx, "", len(questions), func(i int) error {
		questions[i].answer = r.Head.Fetcher.Image(ctx, questions[i].change.After.Image.Text)
		return nil
	})
	for _, q := range questions {
		image := q.change.After.Image.Text
		if q.change.Missing = fetch.IsAbsent(q.answer); q.answer != nil && !q.change.Missing {
			q.Is.Gaps = append(q.Is.Gaps, model.Gap{
				Code: model.RemoteImage, ID: image, At: q.line, Covers: model.GivenEdits, Tried: true,
				Reason: fmt.Sprintf("whether `%s` exists is not known: %v", image, q.answer),
			})
		}
	}
	return err
}
