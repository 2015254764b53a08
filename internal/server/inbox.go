package server

import (
	"context"
	"time"

	"github.com/riverqueue/river"
)

const (
	maxBatch = 100
	// storeDeadline ends before the ten seconds that GitHub waits for an answer.
	storeDeadline = 8 * time.Second
)

// inbox stores the jobs that arrive together in one transaction, so that a burst does not queue up behind the disk.
type inbox chan letter

type letter struct {
	job    river.JobArgs
	answer chan stored
}

type stored struct {
	duplicate bool
	err       error
}

// put returns once a job is in the database. A job whose delivery has been stored before is a duplicate.
func (in inbox) put(ctx context.Context, job river.JobArgs) (duplicate bool, err error) {
	l := letter{job, make(chan stored, 1)}
	for send := in; ; send = nil {
		select {
		case send <- l:
		case answer := <-l.answer:
			return answer.duplicate, answer.err
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// drain stores jobs until the context ends.
func (in inbox) drain(ctx context.Context, into queue) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-in:
			batch := []letter{first}
			for len(in) > 0 && len(batch) < maxBatch {
				batch = append(batch, <-in)
			}
			limited, cancel := context.WithTimeout(ctx, storeDeadline)
			insert(limited, into, batch)
			cancel()
		}
	}
}

func insert(ctx context.Context, into queue, batch []letter) {
	jobs := make([]river.InsertManyParams, len(batch))
	for i, l := range batch {
		jobs[i] = river.InsertManyParams{Args: l.job, InsertOpts: &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}}
	}
	results, err := into.InsertMany(ctx, jobs)
	for i, l := range batch {
		switch {
		case err == nil:
			l.answer <- stored{duplicate: results[i].UniqueSkippedAsDuplicate}
		case len(batch) == 1:
			l.answer <- stored{err: err}
		default:
			insert(ctx, into, batch[i:i+1]) // Two copies of one delivery fail a whole batch.
		}
	}
}
