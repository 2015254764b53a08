package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// planPrefix starts the name of every artifact that holds plans.
const planPrefix = "planreview-plan"

// Artifact is a zip archive that a workflow has uploaded. Whoever opened the pull request decides what is in it.
type Artifact struct {
	ID   int64
	Name string
}

// ErrUnusable wraps the reasons for which an artifact will never be had.
var ErrUnusable = errors.New("it cannot be used")

// RunPlans returns one workflow run's plan artifacts.
func (c *Client) RunPlans(ctx context.Context, run int64) ([]Artifact, error) {
	artifacts, err := allPages(func(page gh.ListOptions) ([]*gh.Artifact, *gh.Response, error) {
		list, response, err := c.api.Actions.ListWorkflowRunArtifacts(ctx, c.owner, c.name, run, &page)
		if err != nil {
			return nil, nil, err
		}
		return list.Artifacts, response, nil
	})
	var plans []Artifact
	for _, a := range artifacts {
		if strings.HasPrefix(a.GetName(), planPrefix) {
			plans = append(plans, Artifact{a.GetID(), a.GetName()})
		}
	}
	return plans, err
}

// Plans returns the newest plan artifact of each name among the runs for a pull request's head.
// known is a run for that head, which the list may not show yet, or 0.
// If GitHub refuses a list, the error is Refused, and comes with the artifacts that were found all the same.
func (c *Client) Plans(ctx context.Context, pull Pull, known int64) ([]Artifact, error) {
	runs, err := allPages(func(page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		list, response, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name, &gh.ListWorkflowRunsOptions{HeadSHA: pull.Head, ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.WorkflowRuns, response, nil
	})
	if err != nil && !Refused(err) {
		return nil, err
	}
	refusal := err
	var ids []int64
	for _, run := range runs {
		// Anyone can push the same commit to a fork of their own.
		if run.GetHeadSHA() == pull.Head && pull.From(run.GetHeadRepository().GetID()) && run.GetID() != known {
			ids = append(ids, run.GetID())
		}
	}
	if known != 0 {
		ids = append(ids, known)
	}
	var plans []Artifact
	for _, id := range ids {
		found, err := c.RunPlans(ctx, id)
		if err != nil && !Refused(err) {
			return nil, err
		}
		plans, refusal = append(plans, found...), cmp.Or(refusal, err)
	}
	slices.SortFunc(plans, func(a, b Artifact) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.ID, a.ID)) })
	return slices.CompactFunc(plans, func(a, b Artifact) bool { return a.Name == b.Name }), refusal
}

// Download saves an artifact of at most limit bytes in a file, and returns its size.
func (c *Client) Download(ctx context.Context, artifact Artifact, path string, limit int64) (int64, error) {
	address := fmt.Sprintf("%s/repos/%s/%s/actions/artifacts/%d/zip", c.host.API, c.owner, c.name, artifact.ID)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, err
	}
	// The answer redirects to storage, which must not see the token even where it shares the API's host.
	client := c.api.Client()
	client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		request = next
		return http.ErrUseLastResponse
	}
	response, err := client.Do(request)
	if err == nil && response.StatusCode/100 == 3 {
		_ = response.Body.Close()
		response, err = (&http.Client{Transport: newTransport("", nil, &rateLimit{patience: appPatience})}).Do(request)
	}
	// The address of the storage is itself a credential, and its answer can quote it.
	switch failure, addressed := errors.AsType[*url.Error](err); {
	case Status(err) == http.StatusGone, NotFound(err):
		return 0, fmt.Errorf("%w, because it has expired. Run its workflow again", ErrUnusable)
	case Status(err) != 0:
		return 0, fmt.Errorf("the download of %s ends in %d %s", artifact.Name, Status(err), http.StatusText(Status(err)))
	case addressed:
		return 0, failure.Err
	case err != nil:
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, io.LimitReader(response.Body, limit+1))
	if err = errors.Join(err, file.Close()); err == nil && size > limit {
		return 0, errors.Join(fmt.Errorf("%w, because the plan artifacts are too large", ErrUnusable), os.Remove(path))
	}
	return size, err
}
