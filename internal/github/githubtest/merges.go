package githubtest

import (
	gh "github.com/google/go-github/v66/github"
)

// Merge closes a pull request as merged by a commit, and returns it as an event would hold it.
func (s *Server) Merge(number int, commit string) *gh.PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pulls[number]
	p.State, p.MergeCommitSHA, p.MergedAt = new("closed"), &commit, p.UpdatedAt
	// Lists of pull requests lack this field.
	event := p.PullRequest
	event.Merged = new(true)
	return &event
}

func (s *Server) routeMerges() {
	s.route("GET commits/{sha}/pulls", "pull_requests:read", func(c call) answer {
		found := []gh.PullRequest{}
		for _, p := range s.pulls {
			if p.GetMergeCommitSHA() == c.PathValue("sha") || p.GetHead().GetSHA() == c.PathValue("sha") {
				found = append(found, p.PullRequest)
			}
		}
		return ok(found)
	})
}
