package tree

import (
	"context"
	"fmt"
)

// TreeIfAny returns the files of a commit if it has one of the names at its top, and otherwise an empty tree.
// That spares a large repository the full listing.
func (r *Repo) TreeIfAny(ctx context.Context, commit string, names []string) (*Tree, error) {
	out, err := r.git(ctx, append([]string{"ls-tree", "--full-tree", commit, "--"}, names...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot list commit %.9s: %w. Run `git fetch`", commit, err)
	}
	if out == "" {
		return Memory(nil), nil
	}
	return r.Tree(ctx, commit)
}
