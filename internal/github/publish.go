package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/report"
)

// Part is one way in which a report shows on GitHub.
type Part string

// The parts.
const (
	PartComment Part = "comment"
	PartCheck   Part = "check"
	PartInline  Part = "inline"
	PartLabels  Part = "labels"
)

// DefaultParts is what is published unless a user says otherwise.
const DefaultParts = "comment,check,inline"

// ParseParts reads a list of parts, separated by commas or white space. "none" is the empty list.
func ParseParts(text string) ([]Part, error) {
	var parts []Part
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		switch part := Part(word); part {
		case PartComment, PartCheck, PartInline, PartLabels:
			parts = append(parts, part)
		case "none":
		default:
			return nil, fmt.Errorf("%q is not something to publish. List any of comment, check, inline and labels, or say none", word)
		}
	}
	return parts, nil
}

// Publication is a report and where it goes.
type Publication struct {
	Report *report.Report
	Parts  []Part
	// Pull is the pull request as it was reviewed. Without a number there is only a check.
	Pull  Pull
	Check *Check
	// Scope keeps separate jobs' comments apart, and Run orders the runs of one job.
	Scope string
	Run   int64
	// FullReportURL is linked from the comment and the check.
	FullReportURL string
	// Excerpt is set when the report is on other commits than the pull request's whole change.
	Excerpt bool
	// PlansLost is set when the report lacks plans that exist, and FailedBefore when this commit has failed with its plans.
	// What those plans showed still holds.
	PlansLost, FailedBefore bool
}

// Outcome says how far a publication got.
type Outcome struct {
	CommentURL string
	// Superseded is set when the pull request has moved on, so that only the old commit's check was written.
	Superseded bool
	// Problems holds the parts that failed, in order.
	Problems []Problem
}

// Problem is a part that could not be published.
type Problem struct {
	Part Part
	Err  error
}

func (p Problem) Error() string {
	noun := map[Part]string{PartComment: "the comment", PartCheck: "the check run", PartInline: "the inline comments", PartLabels: "the labels"}
	return fmt.Sprintf("cannot publish %s: %v", noun[p.Part], p.Err)
}

func (p Problem) Unwrap() error { return p.Err }

// Publish brings GitHub in step with a report. One part's failure does not stop the others,
// and publishing the same again changes nothing.
func (c *Client) Publish(ctx context.Context, p Publication) Outcome {
	var out Outcome
	attempt := func(part Part, publish func(context.Context, Publication) error) {
		if !slices.Contains(p.Parts, part) || part != PartCheck && (p.Pull.Number == 0 || out.Superseded) {
			return
		}
		if err := publish(ctx, p); errors.Is(err, errSuperseded) {
			out.Superseded = true
		} else if err != nil {
			out.Problems = append(out.Problems, Problem{part, err})
		}
	}
	guard := &newest{client: c, p: p}
	guarded := func(publish func(context.Context, Publication) error) func(context.Context, Publication) error {
		return func(ctx context.Context, p Publication) error {
			return guard.do(ctx, func(ctx context.Context) error { return publish(ctx, p) })
		}
	}
	attempt(PartComment, guarded(func(ctx context.Context, p Publication) (err error) {
		out.CommentURL, err = c.UpsertComment(ctx, p.Pull.Number, c.summary(p))
		return err
	}))
	if p.Report.Head == p.Pull.Head { // Otherwise the report's lines are not the diff's.
		attempt(PartInline, guarded(c.commentInline))
	}
	attempt(PartLabels, guarded(c.label))
	attempt(PartCheck, func(ctx context.Context, p Publication) error { return c.finishCheck(ctx, p, out.Problems) })
	return out
}

// Abort publishes that there is no report. It ends the check, and takes back an earlier comment and label, whose verdict no longer holds.
// The reason is plain text, in which backticks mark code.
func (c *Client) Abort(ctx context.Context, p Publication, conclusion Conclusion, reason string) (err error) {
	checked := slices.Contains(p.Parts, PartCheck)
	if checked {
		err = c.endCheck(ctx, p.Check, conclusion, notReviewed, render.Inline(reason), nil)
	}
	guard := &newest{client: c, p: p}
	attempt := func(part Part, step func(context.Context) error) {
		if !slices.Contains(p.Parts, part) || p.Pull.Number == 0 {
			return
		}
		if failure := guard.do(ctx, step); !errors.Is(failure, errSuperseded) {
			err = errors.Join(err, failure)
		}
	}
	attempt(PartLabels, func(ctx context.Context) error {
		return c.setLabels(ctx, p.Pull.Number, map[string]bool{labelImageBump: false})
	})
	if conclusion != Cancelled {
		attempt(PartComment, func(ctx context.Context) error {
			_, err := c.UpsertComment(ctx, p.Pull.Number, Comment{
				Scope: p.Scope, Body: render.Unreviewed(p.Pull.Head, reason), OnlyUpdate: checked, head: p.Pull.Head, run: p.Run,
			})
			return err
		})
	}
	return err
}

func (c *Client) summary(p Publication) Comment {
	options := render.Options{RepositoryURL: c.URL(), FullReportURL: p.FullReportURL}
	return Comment{
		Scope: p.Scope, Body: render.Markdown(p.Report, options), OnlyUpdate: p.Report.Empty(),
		head: p.Pull.Head, run: p.Run, labels: labelsFor(p),
	}
}
