package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/planreview/planreview/internal/github"
)

const (
	// One commit's plan artifacts may come to this much.
	maxArtifacts     = 100
	maxArtifactBytes = 256 << 20
	// planAttempts is the attempt at which a review goes ahead without the plans that it cannot get.
	planAttempts = quietAttempts - 1
)

// download saves the head's plan artifacts in a folder. One that cannot be had comes back with a problem instead.
func (t *task) download(ctx context.Context, pull github.Pull, dir string) ([]archive, error) {
	var archives []archive
	artifacts, err := t.client.Plans(ctx, pull, t.Run)
	switch {
	case err == nil:
	case !github.Refused(err):
		return nil, err
	case t.claim.plannedHead == "" && t.Run == 0:
		// An installation without the permission, or a GitHub without Actions, refuses on every pull request.
		t.log.Warn("cannot list the workflow runs that may hold plans", "error", err)
	case t.attempt < planAttempts:
		return nil, errors.New("cannot list the plan artifacts: " + err.Error()) // As a refusal it would end the job.
	default:
		t.log.Error("cannot list the plan artifacts", "error", err)
		archives = append(archives, archive{Name: "planreview-plan*", Problem: fmt.Sprintf(
			"GitHub refuses to list the plan artifacts (status %d), and this pull request has had some. The App needs read access to Actions", github.Status(err))})
	}
	// A download that stalls must leave time for the review.
	limited, cancel := context.WithTimeout(ctx, t.deadline/2)
	defer cancel()
	room := int64(maxArtifactBytes)
	for i, artifact := range artifacts {
		if i == maxArtifacts {
			return append(archives, archive{Name: artifact.Name, Problem: fmt.Sprintf("only the first %d plan artifacts are read", maxArtifacts)}), nil
		}
		a := archive{Name: artifact.Name, Path: filepath.Join(dir, strconv.Itoa(i))}
		size, err := t.client.Download(limited, artifact, a.Path, room)
		switch _, waiting := errors.AsType[*github.LimitedError](err); {
		case err == nil:
		case errors.Is(err, github.ErrUnusable):
			a.Problem = err.Error()
		case waiting, ctx.Err() != nil, t.attempt < planAttempts && limited.Err() == nil:
			return nil, err
		default:
			t.log.Error("cannot download a plan artifact", "artifact", artifact.Name, "error", err)
			a.Problem = "the artifact cannot be downloaded. Re-run this check to try again"
		}
		archives, room = append(archives, a), room-size
	}
	return archives, nil
}

// recallPlans keeps the loss of a plan from passing a commit that has failed, and remembers this review for the next.
func (t *task) recallPlans(ctx context.Context, to *github.Publication, archives []archive) error {
	if len(archives) == 0 {
		return nil
	}
	to.PlansLost = slices.ContainsFunc(archives, func(a archive) bool { return a.Problem != "" })
	to.FailedBefore = t.claim.failedHead == to.Pull.Head
	history := planHistory{plannedHead: to.Pull.Head}
	if to.Report.Fails() || to.PlansLost && to.FailedBefore {
		history.failedHead = to.Pull.Head
	}
	return t.claim.savePlans(ctx, history)
}
