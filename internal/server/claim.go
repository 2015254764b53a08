package server

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

var errBusy = errors.New("another job is at work on it")

// progress is what is remembered of a subject, which is a pull request or a merge group.
type progress struct {
	// reviewed names what was last published in full, and delivery is the one that asked for it.
	reviewed, delivery string
	// checkHead and checkKey name a check run that may be running. They are saved before it is created.
	checkHead, checkKey string
}

// planHistory tells plans that are lost from plans that never were.
type planHistory struct {
	// plannedHead is the last commit that had plan artifacts, and failedHead is the same if it failed its review with them.
	plannedHead, failedHead string
}

// claim is the sole right, among all replicas, to publish on a subject.
type claim struct {
	progress
	planHistory
	subject string
	node    *node
}

// claim takes a subject, or returns errBusy. The context that it returns ends if the claim is in doubt.
// A claim that is older than any job can be is void, whatever became of its node.
func (n *node) claim(ctx context.Context, subject string, void time.Duration) (context.Context, *claim, error) {
	n.mu.Lock()
	if n.held[subject] != nil {
		n.mu.Unlock()
		return ctx, nil, errBusy
	}
	held, cancel := context.WithCancelCause(ctx)
	n.held[subject] = cancel
	n.mu.Unlock()

	// A row that names this node, though no job here holds it, is left from a release that failed.
	c := &claim{subject: subject, node: n}
	err := n.store.row(ctx, `
		INSERT INTO planreview_subject (id, node, claimed_at) VALUES ($1, $2, {now})
		ON CONFLICT (id) DO UPDATE SET node = $2, claimed_at = {now}
		WHERE planreview_subject.node IN ('', $2) OR planreview_subject.claimed_at < {now} - $3
		RETURNING reviewed, delivery, check_head, check_key, planned_head, failed_head`,
		subject, n.id, int64(void.Seconds())).Scan(&c.reviewed, &c.delivery, &c.checkHead, &c.checkKey, &c.plannedHead, &c.failedHead)
	if errors.Is(err, sql.ErrNoRows) {
		err = errBusy
	}
	if err != nil {
		c.drop()
		return ctx, nil, err
	}
	return held, c, nil
}

// save records progress, and so proves that the claim still holds.
func (c *claim) save(ctx context.Context, p progress) error {
	rows, err := c.node.store.exec(ctx,
		"UPDATE planreview_subject SET reviewed = $1, delivery = $2, check_head = $3, check_key = $4 WHERE id = $5 AND node = $6",
		p.reviewed, p.delivery, p.checkHead, p.checkKey, c.subject, c.node.id)
	if err == nil && rows == 0 {
		return errFenced
	}
	c.progress = p
	return err
}

func (c *claim) savePlans(ctx context.Context, h planHistory) error {
	if h == c.planHistory {
		return nil
	}
	_, err := c.node.store.exec(ctx, "UPDATE planreview_subject SET planned_head = $1, failed_head = $2 WHERE id = $3 AND node = $4",
		h.plannedHead, h.failedHead, c.subject, c.node.id)
	c.planHistory = h
	return err
}

func (c *claim) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if _, err := c.node.store.exec(ctx, "UPDATE planreview_subject SET node = '' WHERE id = $1 AND node = $2", c.subject, c.node.id); err != nil {
		c.node.log.Error("cannot release a claim", "subject", c.subject, "error", err)
	}
	c.drop()
}

func (c *claim) drop() {
	c.node.mu.Lock()
	defer c.node.mu.Unlock()
	c.node.held[c.subject](nil)
	delete(c.node.held, c.subject)
}
