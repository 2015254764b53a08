package action

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/planreview/planreview/internal/github"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/review"
)

// revisions returns the merge base and the head, after fetching what a shallow checkout lacks of them.
func (j *job) revisions(ctx context.Context) (review.Revisions, error) {
	clone := j.clone(ctx)
	head, err := commit(ctx, clone, cmp.Or(j.Revisions.Head, j.subject.pull.Head, "HEAD"))
	if err != nil {
		return review.Revisions{}, err
	}
	// GitHub's test merge names the base's tip, which the event can lag behind.
	merge, tip := os.Getenv("GITHUB_SHA"), ""
	if j.subject.pull.Number != 0 && j.Revisions.Base == "" {
		tip = mergedInto(ctx, clone, merge, head)
	}
	candidates := []string{j.Revisions.Base}
	if j.Revisions.Base == "" {
		candidates = []string{tip, j.subject.pull.Base, j.subject.otherwise}
	}
	var first error
	for _, candidate := range candidates {
		if strings.Trim(candidate, "0") == "" {
			continue
		}
		if j.Revisions.Base == "" && !github.IsCommitID(candidate) {
			candidate = "origin/" + candidate
		}
		newest, err := commit(ctx, clone, candidate)
		base := newest
		if err == nil {
			base, err = clone.MergeBase(ctx, newest, head)
		}
		if err == nil {
			return review.Revisions{Base: base, Head: head, Exact: true, Tip: newest}, nil
		}
		first = cmp.Or(first, err)
	}
	switch {
	case first == nil:
		return review.Revisions{}, fmt.Errorf("this %s event names no change to review. Pass `--base`, or run on pull_request", os.Getenv("GITHUB_EVENT_NAME"))
	case tip != "" && clone.Resolve(ctx, tip) != "":
		j.log.line(fmt.Sprintf("reviewing the test merge against its first parent: %v", first))
		return review.Revisions{Base: tip, Head: merge, Exact: true}, nil
	default:
		return review.Revisions{}, fmt.Errorf("%w. Give the job `contents: read`, or check out with `fetch-depth: 0`", first)
	}
}

func (j *job) clone(ctx context.Context) *github.Clone {
	clone := j.client.Clone(j.Dir)
	if _, err := clone.Git(ctx, "remote", "get-url", "origin"); err == nil {
		clone.Remotes = []string{"origin"}
	}
	return clone
}

// followHead resolves --head, and moves the check to that commit.
// A pull request's test merge stands for its head, where alone a check shows.
func (j *job) followHead(ctx context.Context) error {
	if j.Revisions.Head == "" {
		return nil
	}
	clone := j.clone(ctx)
	head, err := commit(ctx, clone, j.Revisions.Head)
	if err != nil {
		return err
	}
	if j.Revisions.Head = head; j.subject.pull.Number == 0 || mergedInto(ctx, clone, head, j.subject.pull.Head) == "" {
		j.to.Check.Head = head
	}
	return nil
}

// coversPull reports whether a report is on the pull request's whole change, which --base and --head can narrow.
func (j *job) coversPull(ctx context.Context, r *report.Report) bool {
	pull := j.subject.pull
	if j.Revisions.Base == "" && j.Revisions.Head == "" {
		return true
	}
	base, err := j.clone(ctx).MergeBase(ctx, pull.Base, pull.Head)
	return err == nil && r.Base == base && r.Head == pull.Head
}

// commit turns a revision into a commit ID. A branch that the checkout lacks is fetched.
func commit(ctx context.Context, clone *github.Clone, revision string) (string, error) {
	if github.IsCommitID(revision) {
		return revision, nil
	}
	if id := clone.Resolve(ctx, revision); id != "" {
		return id, nil
	}
	id, err := clone.Branch(ctx, strings.TrimPrefix(strings.TrimPrefix(revision, "refs/remotes/"), "origin/"))
	if err != nil {
		return "", fmt.Errorf("unknown revision %q, which cannot be fetched either: %w", revision, err)
	}
	return id, nil
}

// mergedInto returns the first parent of a commit that merges head, or "". A shallow checkout names parents that it lacks.
func mergedInto(ctx context.Context, clone *github.Clone, merge, head string) string {
	if !github.IsCommitID(merge) {
		return ""
	}
	text, _ := clone.Git(ctx, "cat-file", "commit", merge) // The checkout may be of another commit.
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	if len(parents) != 2 || parents[1] != head {
		return ""
	}
	return parents[0]
}
