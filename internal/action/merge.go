package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/planreview/planreview/internal/github"
	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/review"
)

// Merge is the merged change that a job runs for.
type Merge struct {
	job
	// number is that of its pull request, or 0.
	number int
}

// FindMerge reads the job's event. It writes workflow commands to log.
func FindMerge(ctx context.Context, logTo io.Writer) (*Merge, error) {
	client, err := Connect()
	if err != nil {
		return nil, err
	}
	e, err := readEvent()
	if err != nil {
		return nil, err
	}
	m := &Merge{job: job{log: log{logTo}, client: client}}
	client.Log = m.log.line
	pull, head := github.PullOf(e.PullRequest), cmp.Or(e.WorkflowRun.GetHeadSHA(), os.Getenv("GITHUB_SHA"))
	switch {
	case e.PullRequest.GetMerged():
		head = e.PullRequest.GetMergeCommitSHA()
	case e.PullRequest != nil:
		head = pull.Head
	default:
		if pull, err = client.MergedBy(ctx, head); err != nil {
			m.log.annotate("warning", fmt.Sprintf("Cannot find the pull request of %.7s: %v. The job needs `pull-requests: write`.", head, err))
		}
	}
	if e.PullRequest == nil && github.IsCommitID(e.Before) {
		pull.Base = e.Before
	}
	m.number, m.subject.pull = pull.Number, github.Pull{Base: pull.Base, Head: head}
	return m, nil
}

// Change returns the commits before and after the merge, unless others are given, and fetches what a checkout lacks of them.
func (m *Merge) Change(ctx context.Context, dir string, given review.Revisions) (review.Revisions, error) {
	m.Dir, m.Revisions = dir, given
	return m.revisions(ctx)
}

// Publish puts Markdown in the step summary and in one comment on the pull request, and sets outputs of one line each.
// The scope tells the comment from others of the same job. An idle comment only brings an earlier one up to date.
func (m *Merge) Publish(ctx context.Context, scope, markdown string, idle bool, outputs map[string]string) error {
	err := appendTo("GITHUB_STEP_SUMMARY", markdown)
	for name, value := range outputs {
		err = errors.Join(err, appendTo("GITHUB_OUTPUT", name+"="+render.Inert(value)+"\n"))
	}
	if m.number == 0 {
		m.log.line("no pull request belongs to this commit, so the result is in the step summary only")
		return err
	}
	if token() == "" {
		return errors.New("GITHUB_TOKEN is not set, so nothing was published. Add `GITHUB_TOKEN: ${{ github.token }}` to the step's `env`")
	}
	ctx, cancel := context.WithTimeout(ctx, publishDeadline)
	defer cancel()
	job, _ := identity("", ".")
	address, failure := m.client.UpsertComment(ctx, m.number, github.Comment{Scope: "verify:" + job + "/" + scope, Body: markdown, OnlyUpdate: idle})
	switch {
	case github.Status(failure) == http.StatusForbidden:
		m.log.annotate("warning", "Cannot comment on the pull request. It takes `pull-requests: write`. The result is in the step summary.")
	case failure != nil:
		return fmt.Errorf("cannot comment on the pull request: %w. The result is in the step summary", failure)
	case address != "":
		err = errors.Join(err, appendTo("GITHUB_OUTPUT", "comment-url="+render.Inert(address)+"\n"))
	}
	return err
}
