package review

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

// Revisions says what to compare.
type Revisions struct {
	// Base defaults to the default branch, and Head to the working tree.
	Base, Head string
	// Exact starts the comparison at Base itself, for a caller that knows the merge base from elsewhere.
	Exact bool
}

// Git reviews a change in a repository.
func Git(ctx context.Context, repo *tree.Repo, revisions Revisions, options Options) (*report.Report, error) {
	remotes := make(chan []string, 1)
	go func() { remotes <- repo.Remotes(ctx) }()
	change, resolved, err := Open(ctx, repo, revisions)
	if err != nil {
		return nil, err
	}
	options.Remotes = append(<-remotes, options.Remotes...)
	out, err := Change(ctx, change, options)
	if err != nil {
		return nil, err
	}
	out.Base, out.Head = resolved.Base, resolved.Head
	return out, nil
}

// Open reads both sides of a change. It also returns the IDs of the commits, "" for a side that is none.
func Open(ctx context.Context, repo *tree.Repo, revisions Revisions) (*tree.Change, Revisions, error) {
	resolved, err := resolve(ctx, repo, revisions)
	if err != nil {
		return nil, resolved, err
	}
	base, head := tree.Memory(nil), tree.Memory(nil)
	var reading errgroup.Group
	reading.Go(func() (err error) {
		if resolved.Base != "" {
			base, err = repo.Tree(ctx, resolved.Base)
		}
		return err
	})
	reading.Go(func() (err error) {
		if resolved.Head == "" {
			head, err = repo.WorkingTree(ctx)
		} else {
			head, err = repo.Tree(ctx, resolved.Head)
		}
		return err
	})
	if err := reading.Wait(); err != nil {
		return nil, resolved, err
	}
	return tree.Compare(base, head), resolved, nil
}

func resolve(ctx context.Context, repo *tree.Repo, revisions Revisions) (Revisions, error) {
	resolved := Revisions{Exact: true}
	tip, err := repo.Commit(ctx, cmp.Or(revisions.Head, "HEAD"))
	switch {
	case err != nil && revisions == (Revisions{}):
		return resolved, ctx.Err() // Before the first commit, everything is new.
	case err != nil:
		return resolved, err
	case revisions.Head != "":
		resolved.Head = tip
	}
	if revisions.Base == "" {
		if revisions.Base, err = repo.DefaultBranch(ctx); err != nil {
			return resolved, err
		}
	}
	if resolved.Base, err = repo.Commit(ctx, revisions.Base); err != nil || revisions.Exact {
		return resolved, err
	}
	resolved.Base, err = repo.MergeBase(ctx, resolved.Base, tip)
	return resolved, err
}
