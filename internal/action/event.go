package action

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	gh "github.com/google/go-github/v66/github"

	"github.com/planreview/planreview/internal/github"
)

// event is what the Action reads from any event's payload.
type event struct {
	Number        int             `json:"number"`
	PullRequest   *gh.PullRequest `json:"pull_request"`
	WorkflowRun   *gh.WorkflowRun `json:"workflow_run"`
	MergeGroup    *gh.MergeGroup  `json:"merge_group"`
	Before, After string
	Deleted       bool
	Repository    struct {
		ID            int64
		DefaultBranch string `json:"default_branch"`
	}
}

// subject is the change that an event is about.
type subject struct {
	// pull has no number when the change is not a pull request.
	pull github.Pull
	// otherwise is the branch to compare with when the base commit is unknown or gone.
	otherwise string
	// nothing, when set, says why the event has no change to review.
	nothing string
}

func readEvent() (e event, err error) {
	path := os.Getenv("GITHUB_EVENT_PATH")
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return e, fmt.Errorf("cannot read the event from GITHUB_EVENT_PATH (%q): %w. Outside GitHub Actions, run `planreview review`", path, err)
	}
	return e, nil
}

func readSubject(ctx context.Context, client *github.Client) (subject, error) {
	e, err := readEvent()
	if err != nil {
		return subject{}, err
	}
	switch name := os.Getenv("GITHUB_EVENT_NAME"); {
	case e.PullRequest != nil:
		pull := github.PullOf(e.PullRequest)
		pull.Number = cmp.Or(pull.Number, e.Number)
		return subject{pull: pull, otherwise: pull.BaseBranch}, nil
	case e.MergeGroup != nil:
		return subject{pull: github.Pull{Base: e.MergeGroup.GetBaseSHA(), Head: e.MergeGroup.GetHeadSHA()}}, nil
	case e.WorkflowRun != nil:
		return subjectOfRun(ctx, client, e)
	case name == "push" && (e.Deleted || e.After != "" && !github.IsCommitID(e.After)):
		return subject{nothing: "the push deleted its branch"}, nil
	case name == "push":
		return subject{pull: github.Pull{Base: e.Before, Head: cmp.Or(e.After, os.Getenv("GITHUB_SHA"))}, otherwise: e.Repository.DefaultBranch}, nil
	default:
		return subject{pull: github.Pull{Head: os.Getenv("GITHUB_SHA")}}, nil
	}
}

// subjectOfRun finds the pull request that another workflow ran for. GITHUB_SHA is the default branch's here.
func subjectOfRun(ctx context.Context, client *github.Client, e event) (subject, error) {
	head := e.WorkflowRun.GetHeadSHA()
	pulls := github.OwnPulls(e.WorkflowRun.PullRequests, e.Repository.ID)
	if len(pulls) == 0 {
		var err error
		if pulls, err = client.PullsAt(ctx, head, e.WorkflowRun.GetHeadRepository().GetID()); err != nil {
			return subject{}, fmt.Errorf("cannot find the pull request of %.7s: %w. The job needs `pull-requests: write`", head, err)
		}
	}
	for _, pull := range pulls {
		if pull.Head == head {
			return subject{pull: pull, otherwise: pull.BaseBranch}, nil
		}
	}
	return subject{pull: github.Pull{Head: head}, nothing: fmt.Sprintf("%.7s is not the head of an open pull request", head)}, nil
}
