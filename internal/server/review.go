package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/planreview/planreview/internal/github"
)

// These are in users' comments and branch rules, and can never change.
const (
	commentScope = "app"
	checkName    = "planreview"
)

const (
	// quietAttempts is how often a review may fail before its check says so. It is still tried again afterwards.
	quietAttempts = 4
	// GitHub's answers can lag behind its events, by less than this.
	maxLag = 30 * time.Second
)

// stoppedError is a failure of the review that trying again would not mend. Its text is safe to publish.
type stoppedError struct {
	conclusion github.Conclusion
	reason     string
}

func (e *stoppedError) Error() string { return e.reason }

// task is one attempt at a review job, by the holder of the claim.
type task struct {
	*server
	reviewJob
	attempt int
	client  *github.Client
	claim   *claim
	log     *slog.Logger
}

// review brings a subject up to date. It reviews whatever the head is by now, so a burst of pushes costs one review,
// and their order does not matter.
func (s *server) review(ctx context.Context, job *river.Job[reviewJob], log *slog.Logger) (err error) {
	args := job.Args
	subject := fmt.Sprintf("%d@%s", args.Repository.ID, args.Head)
	if args.Number != 0 {
		subject = fmt.Sprintf("%d#%d", args.Repository.ID, args.Number)
	}
	ctx, claim, err := s.node.claim(ctx, subject, 2*s.jobTimeout())
	if err != nil {
		return err
	}
	defer claim.release(ctx)
	t := &task{server: s, reviewJob: args, attempt: job.Attempt, claim: claim}
	t.log = log.With("delivery", args.Delivery, "repository", args.Repository.Name, "number", args.Number)
	if t.client, err = s.client(ctx, args.Repository, t.log); err != nil {
		return err
	}
	defer func() {
		if hopeless(job.JobRow, err) && !errors.Is(ctx.Err(), context.Canceled) {
			t.giveUp(ctx)
		}
	}()
	pull := github.Pull{Base: args.Base, Head: args.Head}
	if args.Number != 0 {
		if pull, err = t.client.Pull(ctx, args.Number); err != nil {
			return err
		}
	}
	if err := t.reconcile(ctx, pull); err != nil {
		return err
	}
	if pull.Head != args.Head && !args.Updated.IsZero() && !pull.Updated.After(args.Updated) && time.Since(job.CreatedAt) < maxLag {
		return river.JobSnooze(4 * time.Second)
	}
	return nil
}

func (t *task) reconcile(ctx context.Context, pull github.Pull) (err error) {
	check := t.lastCheck()
	if check.Key != "" && (pull.Closed || check.Head != pull.Head) {
		if err := t.client.AbandonCheck(ctx, check, github.Cancelled, "The pull request moved on before the review was over."); err != nil && !github.Refused(err) {
			return err
		}
		if err := t.claim.save(ctx, progress{}); err != nil {
			return err
		}
	}
	if t.Head != "" && t.Head != pull.Head {
		t.Again, t.Run = false, 0
	}
	done := progress{reviewed: pull.Head + " " + pull.BaseBranch, delivery: t.Delivery}
	if pull.Closed || t.claim.reviewed == done.reviewed && (!t.Again || t.claim.delivery == t.Delivery) {
		t.metrics.reviews.WithLabelValues("needless").Inc()
		return nil
	}
	// A check that an interrupted attempt began is carried on. Otherwise there is a new one, since annotations cannot be taken back.
	if t.claim.checkKey == "" {
		check = &github.Check{Name: checkName, Head: pull.Head, Key: rand.Text()}
		if err := t.claim.save(ctx, progress{checkHead: check.Head, checkKey: check.Key}); err != nil {
			return err
		}
	}
	to := github.Publication{Parts: t.parts, Pull: pull, Check: check, Scope: commentScope}
	if slices.Contains(to.Parts, github.PartCheck) {
		if err := t.client.StartCheck(ctx, check); github.NotFound(err) {
			t.log.Warn("cannot start the check run, so it is made when the review is over", "error", err)
		} else if github.Refused(err) {
			t.log.Error("cannot start the check run. The App needs write access to checks", "error", err)
			to.Parts = slices.DeleteFunc(slices.Clone(to.Parts), func(part github.Part) bool { return part == github.PartCheck })
		} else if err != nil {
			return err
		}
	}
	superseded, err := t.reviewAndPublish(ctx, to)
	if err != nil {
		return err
	}
	if superseded {
		// The newer push has a job of its own, unless its delivery was lost.
		return cmp.Or(t.claim.save(ctx, progress{}), river.JobSnooze(time.Second))
	}
	return t.claim.save(ctx, done)
}

func (t *task) reviewAndPublish(ctx context.Context, to github.Publication) (superseded bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// The value could quote a secret.
			err = t.fail(ctx, to, &stoppedError{github.Failure, fmt.Sprintf("An internal error (%T) stopped the review. Please report it", cause)})
		}
	}()
	began := time.Now()
	var archives []archive
	if to.Report, archives, err = t.run(ctx, to.Pull); err != nil {
		return false, t.fail(ctx, to, err)
	}
	if err := t.recallPlans(ctx, &to, archives); err != nil {
		return false, err
	}
	if err := t.claim.save(ctx, t.claim.progress); err != nil {
		return false, err
	}
	outcome := t.client.Publish(ctx, to)
	for _, problem := range outcome.Problems {
		t.metrics.publishFailures.WithLabelValues(string(problem.Part)).Inc()
		t.log.Error("cannot publish", "part", problem.Part, "error", problem.Err)
		if !github.Refused(problem) || problem.Part == github.PartComment && github.NotFound(problem) {
			err = problem
		}
	}
	if err != nil {
		return false, err
	}
	t.metrics.reviews.WithLabelValues(map[bool]string{false: "passed", true: "failed"}[to.Report.Fails()]).Inc()
	t.metrics.reviewTime.Observe(time.Since(began).Seconds())
	t.log.Info("reviewed", "head", to.Pull.Head, "findings", len(to.Report.Findings), "superseded", outcome.Superseded,
		"seconds", time.Since(began).Round(time.Millisecond).Seconds())
	return outcome.Superseded, nil
}

// fail says on GitHub that there is no report, once that is certain or has lasted. It returns an error if the job must run again.
func (t *task) fail(ctx context.Context, to github.Publication, cause error) error {
	if stopped, final := errors.AsType[*stoppedError](cause); final && ctx.Err() == nil {
		t.metrics.reviews.WithLabelValues("stopped").Inc()
		t.log.Error("cannot review", "head", to.Pull.Head, "error", cause)
		return t.client.Abort(ctx, to, stopped.conclusion, stopped.reason+".")
	}
	if ctx.Err() != nil || t.attempt < quietAttempts && (!github.Refused(cause) || github.NotFound(cause)) {
		return cause
	}
	// The cause can name the server's own paths and addresses, so it stays in the log.
	reason := "planreview could not fetch this commit or its plans in " + strconv.Itoa(t.attempt) + " attempts. Its log says why. Re-run this check to try again."
	if err := t.client.Abort(ctx, to, github.Failure, reason); err != nil {
		t.log.Error("cannot publish the failure", "error", err)
	}
	return cause
}

// giveUp leaves no check running, and no commit waiting for one, when a job will not run again.
func (t *task) giveUp(ctx context.Context) {
	const reason = "planreview gave up, because its requests to GitHub kept failing. Its log says why. Re-run this check to try again."
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	var err error
	if t.claim.checkKey != "" {
		err = t.client.AbandonCheck(ctx, t.lastCheck(), github.Failure, reason)
	}
	if t.Head != "" && t.Head != t.claim.checkHead && !strings.HasPrefix(t.claim.reviewed, t.Head) {
		err = errors.Join(err, t.client.Abort(ctx, github.Publication{
			Parts: t.parts, Scope: commentScope, Pull: github.Pull{Number: t.Number, Head: t.Head, Updated: t.Updated},
			Check: &github.Check{Name: checkName, Head: t.Head, Key: rand.Text()},
		}, github.Failure, reason))
	}
	if err != nil {
		t.log.Error("cannot publish the failure", "error", err)
	}
}

// lastCheck returns the check run that the subject's latest attempt may have started.
func (t *task) lastCheck() *github.Check {
	return &github.Check{Name: checkName, Head: t.claim.checkHead, Key: t.claim.checkKey, MayExist: true}
}
