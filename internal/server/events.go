package server

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
	"github.com/riverqueue/river"

	"github.com/planreview/planreview/internal/github"
)

// events are the events that the App subscribes to, with the actions that it acts on.
var events = map[string][]string{
	"pull_request":  {"opened", "synchronize", "reopened", "ready_for_review", "edited"},
	"check_run":     {"rerequested"},
	"check_suite":   {"rerequested"},
	"issue_comment": {"created"},
	"workflow_run":  {"completed"},
	"merge_group":   {"checks_requested"},
}

// handled reports whether an event can lead to a review. An unknown action may.
func handled(event, action string) bool {
	return events[event] != nil && (action == "" || slices.Contains(events[event], action))
}

// payload is what the App reads from any event.
type payload struct {
	Action       string
	Installation struct{ ID int64 }
	Repository   struct {
		ID       int64
		FullName string `json:"full_name"`
	}
	Number      int
	PullRequest *gh.PullRequest `json:"pull_request"`
	Changes     struct{ Base *struct{} }
	Issue       *gh.Issue
	Comment     *gh.IssueComment
	Sender      *gh.User
	CheckRun    *gh.CheckRun    `json:"check_run"`
	CheckSuite  *gh.CheckSuite  `json:"check_suite"`
	WorkflowRun *gh.WorkflowRun `json:"workflow_run"`
	MergeGroup  *gh.MergeGroup  `json:"merge_group"`
}

var (
	command = regexp.MustCompile(`^/planreview(\s|$)`)
	// A merge group's branch is named after the commit that it builds on.
	queueBranch = regexp.MustCompile(`^gh-readonly-queue/.+/pr-[0-9]+-([0-9a-f]{40,64})$`)
)

// job returns the work that an event asks for, or nil.
func (p payload) job(event, delivery string) river.JobArgs {
	if !slices.Contains(events[event], p.Action) || p.Installation.ID == 0 || p.Repository.FullName == "" {
		return nil
	}
	review := reviewJob{Delivery: delivery, Repository: github.Installed{Installation: p.Installation.ID, ID: p.Repository.ID, Name: p.Repository.FullName}}
	switch {
	case event == "pull_request" && p.PullRequest != nil && (p.Action != "edited" || p.Changes.Base != nil):
		pull := github.PullOf(p.PullRequest)
		review.Number, review.Head, review.Updated = cmp.Or(pull.Number, p.Number), pull.Head, pull.Updated
		return review
	case event == "merge_group" && p.MergeGroup != nil:
		review.Base, review.Head = p.MergeGroup.GetBaseSHA(), p.MergeGroup.GetHeadSHA()
		return review
	case event == "issue_comment" && p.Issue.GetPullRequestLinks() != nil && command.MatchString(strings.TrimSpace(p.Comment.GetBody())):
		review.Number, review.Again = p.Issue.GetNumber(), true
		if sender := cmp.Or(p.Comment.GetUser().GetLogin(), p.Sender.GetLogin()); sender != "" {
			return lookupJob{Delivery: delivery, Review: review, Sender: sender}
		}
	case event == "check_run" && p.CheckRun != nil:
		return p.again(review, p.CheckRun.GetHeadSHA(), p.CheckRun.GetCheckSuite().GetHeadBranch(), p.CheckRun.PullRequests)
	case event == "check_suite" && p.CheckSuite != nil:
		return p.again(review, p.CheckSuite.GetHeadSHA(), p.CheckSuite.GetHeadBranch(), p.CheckSuite.PullRequests)
	case event == "workflow_run" && p.WorkflowRun != nil:
		review.Run = p.WorkflowRun.GetID()
		return p.again(review, p.WorkflowRun.GetHeadSHA(), p.WorkflowRun.GetHeadBranch(), p.WorkflowRun.PullRequests)
	}
	return nil
}

// again asks for another review of a commit, wherever it is the head.
func (p payload) again(review reviewJob, head, branch string, listed []*gh.PullRequest) lookupJob {
	review.Head, review.Again = head, true
	// A fork can give its branch any name, but a merge group is never in one.
	from := p.WorkflowRun.GetHeadRepository().GetID()
	if match := queueBranch.FindStringSubmatch(branch); match != nil && (from == 0 || from == p.Repository.ID) {
		review.Base = match[1]
	}
	lookup := lookupJob{Delivery: review.Delivery, Review: review, HeadRepository: from}
	for _, pull := range github.OwnPulls(listed, p.Repository.ID) {
		lookup.Numbers = append(lookup.Numbers, pull.Number)
	}
	return lookup
}
