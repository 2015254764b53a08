package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/planreview/planreview/internal/github"
)

// Jobs wait in the database across upgrades. Add fields freely, and never rename a kind or a field.

// reviewJob asks that a pull request, as it is when the job runs, or a merge group has been reviewed.
type reviewJob struct {
	Delivery   string           `json:"delivery" river:"unique"`
	Repository github.Installed `json:"repository"`
	// Number is 0 for a merge group, which has a Base instead.
	Number int    `json:"number" river:"unique"`
	Base   string `json:"base,omitempty"`
	// Head and Updated are what the event saw.
	Head    string    `json:"head,omitempty"`
	Updated time.Time `json:"updated,omitzero"`
	// Again asks for a review even if Head has had one.
	Again bool `json:"again,omitempty"`
	// Run is a workflow run for Head that has plans.
	Run int64 `json:"run,omitempty"`
}

func (reviewJob) Kind() string { return "review" }

// lookupJob is an event that leads to reviews only after a question to GitHub.
type lookupJob struct {
	// Review is what to queue. If it has neither a number nor a base, it is queued for each pull request at its head.
	Review   reviewJob `json:"review"`
	Delivery string    `json:"delivery" river:"unique"`
	// Sender, if set, must have write access.
	Sender string `json:"sender,omitempty"`
	// Numbers are the pull requests that the event names, and HeadRepository is where the head is.
	Numbers        []int `json:"numbers,omitempty"`
	HeadRepository int64 `json:"head_repository,omitempty"`
}

func (lookupJob) Kind() string { return "lookup" }

// catchUpJob asks GitHub for the deliveries that failed within a time.
type catchUpJob struct {
	Within time.Duration `json:"within"`
}

func (catchUpJob) Kind() string { return "catch_up" }

const (
	// maxAttempts rides out about three hours of failures.
	maxAttempts = 28
	// maxMisses is how often GitHub may answer a job with 404 before it is believed.
	maxMisses  = 4
	maxBackoff = 10 * time.Minute
	// redeliveryWindow is how long github.com keeps deliveries. Finished jobs stay as long, to recognise a duplicate.
	redeliveryWindow = 72 * time.Hour
	publishDeadline  = 5 * time.Minute
	// drainTime leaves room within the 30 seconds that Kubernetes gives a process to stop.
	drainTime = 20 * time.Second
	// upkeep is a queue of its own, so that a long catch-up holds up no review.
	upkeep = "upkeep"
)

type retryPolicy struct{}

func (retryPolicy) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(time.Second<<min(len(job.Errors), 10), maxBackoff))
}

func (s *server) jobTimeout() time.Duration { return s.deadline + publishDeadline }

func (s *server) queueConfig(log *slog.Logger) *river.Config {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(supervised(s, s.review)))
	river.AddWorker(workers, river.WorkFunc(supervised(s, s.lookUp)))
	river.AddWorker(workers, river.WorkFunc(supervised(s, s.catchUp)))
	timeout, started := s.jobTimeout(), time.Now()
	return &river.Config{
		ID: s.node.id, Logger: log, Workers: workers, RetryPolicy: retryPolicy{}, MaxAttempts: maxAttempts,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: s.workers}, upkeep: {MaxWorkers: 1}},
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 500 * time.Millisecond,
		JobTimeout: timeout, RescueStuckJobsAfter: timeout + time.Minute, SoftStopTimeout: drainTime,
		CompletedJobRetentionPeriod: redeliveryWindow,
		// A replica that keeps running can miss deliveries too, when the network or the database is down.
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(5*time.Minute), func() (river.JobArgs, *river.InsertOpts) {
			job := catchUpJob{Within: 6 * time.Hour}
			if time.Since(started) < 12*time.Minute {
				job.Within = redeliveryWindow // What was asked for at the start may have come before the load balancer knew of this replica.
			}
			return job, &river.InsertOpts{Queue: upkeep, MaxAttempts: 1}
		}, nil)},
	}
}

// missed starts the errors by which a job's row counts its 404s.
const missed = "not found: "

// hopeless reports whether an error ends a job for good.
func hopeless(job *rivertype.JobRow, err error) bool {
	_, limited := errors.AsType[*github.LimitedError](err)
	_, snoozed := errors.AsType[*river.JobSnoozeError](err)
	if err == nil || limited || snoozed {
		return false
	}
	misses := 1
	for _, earlier := range job.Errors {
		if strings.HasPrefix(earlier.Error, missed) {
			misses++
		}
	}
	return job.Attempt >= job.MaxAttempts || github.Refused(err) && (!github.NotFound(err) || misses >= maxMisses)
}

// supervised decides what a job's error means: wait, try again or give up.
func supervised[T river.JobArgs](s *server, work func(context.Context, *river.Job[T], *slog.Logger) error) func(context.Context, *river.Job[T]) error {
	return func(ctx context.Context, job *river.Job[T]) error {
		log := s.log.With("job", job.ID, "kind", job.Kind, "attempt", job.Attempt)
		err := work(ctx, job, log)
		outcome := "waiting"
		limit, limited := errors.AsType[*github.LimitedError](err)
		_, snoozed := errors.AsType[*river.JobSnoozeError](err)
		switch {
		case err == nil:
			outcome = "done"
		case snoozed:
		case errors.Is(err, errBusy), errors.Is(ctx.Err(), context.Canceled):
			err = river.JobSnooze(time.Second)
		case limited:
			log.Warn("waiting for GitHub's rate limit to end", "wait", limit.Wait.String())
			err = river.JobSnooze(limit.Wait)
		case hopeless(job.JobRow, err):
			log.Error("giving up", "error", err)
			outcome, err = "abandoned", river.JobCancel(err)
		default:
			log.Warn("will try again", "error", err)
			if outcome = "retrying"; github.NotFound(err) {
				err = fmt.Errorf("%s%w", missed, err)
			}
		}
		s.metrics.jobs.WithLabelValues(job.Kind, outcome).Inc()
		return err
	}
}

func (s *server) client(ctx context.Context, repository github.Installed, log *slog.Logger) (*github.Client, error) {
	client, err := s.app.Client(ctx, repository)
	if err != nil {
		return nil, err
	}
	client.Log = func(message string) { log.Warn(message) }
	return client, nil
}

func (s *server) lookUp(ctx context.Context, job *river.Job[lookupJob], log *slog.Logger) error {
	args, review := job.Args, job.Args.Review
	client, err := s.client(ctx, review.Repository, log)
	if err != nil {
		return err
	}
	if args.Sender != "" {
		if allowed, err := client.CanWrite(ctx, args.Sender); err != nil {
			return err
		} else if !allowed {
			log.Info("ignoring a command from someone without write access", "repository", review.Repository.Name, "sender", args.Sender)
			return nil
		}
	}
	if review.Run != 0 {
		if plans, err := client.RunPlans(ctx, review.Run); len(plans) == 0 {
			return err
		}
	}
	if review.Number != 0 || review.Base != "" {
		args.Numbers = []int{review.Number}
	}
	if len(args.Numbers) == 0 {
		pulls, err := client.PullsAt(ctx, review.Head, args.HeadRepository)
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			args.Numbers = append(args.Numbers, pull.Number)
		}
	}
	for _, review.Number = range args.Numbers {
		if _, err := s.inbox.put(ctx, review); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) catchUp(ctx context.Context, job *river.Job[catchUpJob], log *slog.Logger) error {
	asked, err := s.app.Redeliver(ctx, time.Now().Add(-job.Args.Within), handled)
	if asked > 0 {
		log.Info("asked GitHub to redeliver", "deliveries", asked)
		s.metrics.redeliveries.Add(float64(asked))
	}
	return errors.Join(err, s.node.forgetOld(ctx))
}
