package github

import (
	"context"

	gh "github.com/google/go-github/v66/github"
)

// MergedBy returns the pull request that a commit merged. Its number is 0 when there is none.
func (c *Client) MergedBy(ctx context.Context, commit string) (Pull, error) {
	pulls, _, err := c.api.PullRequests.ListPullRequestsWithCommit(ctx, c.owner, c.name, commit, &gh.ListOptions{PerPage: pageSize})
	for _, pr := range pulls {
		if pr.MergedAt != nil && pr.GetMergeCommitSHA() == commit {
			return PullOf(pr), nil
		}
	}
	return Pull{}, err
}
