package github

import (
	"context"
	"errors"
)

var errSuperseded = errors.New("a newer commit has been pushed")

// newest guards what shows on a pull request, rather than on one commit, against the review of an older commit.
type newest struct {
	client *Client
	p      Publication
	// asked is set after the first question, and doubt is the answer to it.
	asked bool
	doubt error
	// blind is set once GitHub will not say which commit is the head.
	blind bool
}

// do takes a step while the reviewed commit is the head, and returns errSuperseded once it is not.
// It asks again before each write, because a rate limit can hold one up for longer than a newer review takes.
func (n *newest) do(ctx context.Context, step func(context.Context) error) error {
	if !n.asked {
		n.asked, n.doubt = true, n.confirm(ctx)
	}
	if n.doubt != nil {
		return n.doubt
	}
	return step(context.WithValue(ctx, guardKey{}, func() error { return n.confirm(ctx) }))
}

func (n *newest) confirm(ctx context.Context) error {
	c, reviewed := n.client, n.p.Pull
	if !n.blind {
		now, err := c.Pull(ctx, reviewed.Number)
		if err == nil && now.Supersedes(reviewed) {
			return errSuperseded
		}
		if n.blind = Refused(err); !n.blind {
			return err
		}
		c.log("cannot confirm that %.7s is still the head, so the order of the runs decides: %v", reviewed.Head, err)
	}
	ours := marker{scope: shortScope(n.p.Scope), head: reviewed.Head, run: n.p.Run}
	later, err := c.ownComments(ctx, reviewed.Number, func(m marker) bool { return m.supersedes(ours) })
	switch {
	case len(later) > 0:
		return errSuperseded
	case Refused(err):
		return nil
	default:
		return err
	}
}
