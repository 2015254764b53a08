package review

import (
	"cmp"
	"context"
	"regexp"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

// Revisions says what to compare.
type Revisions struct {
	// Base defaults to the default branch, and Head to the working tree.
	Base, Head string
	// Exact starts the comparison at Base itself, for a caller that knows the merge base from elsewhere.
	Exact bool
	// Tip goes with Exact. It is the newest commit of the base's branch, whose settings and policies count.
	Tip string
}

// Git reviews a change in a repository.
func Git(ctx context.Context, repo *tree.Repo, revisions Revisions, options Options) (_ *report.Report, err error) {
	defer func() { err = cmp.Or(repo.Err(), err) }()
	remotes := make(chan []string, 1)
	go func() { remotes <- repo.Remotes(ctx) }()
	resolved, err := resolve(ctx, repo, revisions)
	if err != nil {
		return nil, err
	}
	setup := &options.Setup
	setup.Root, setup.ofWorkingTree = repo.Root, resolved.Head == ""
	// A branch that is behind gets today's settings and policies, and cannot pick older ones by where it starts.
	var readingTip errgroup.Group
	readingTip.Go(func() (err error) {
		switch {
		case setup.trustsHead() || resolved.Tip == resolved.Base:
		case len(setup.Policies)+len(setup.Data) > 0:
			setup.Home, err = repo.Tree(ctx, resolved.Tip)
		default:
			setup.Home, err = repo.TreeIfAny(ctx, resolved.Tip, config.TopNames)
		}
		return err
	})
	change, err := readTrees(ctx, repo, resolved)
	if err := cmp.Or(err, readingTip.Wait()); err != nil {
		return nil, err
	}
	if resolved.Tip != resolved.Base {
		options.tip = sync.OnceValue(func() *tree.Tree {
			tip, _ := repo.Tree(ctx, resolved.Tip) // Reading its settings has reported a failure.
			return cmp.Or(tip, change.Base)
		})
	}
	options.revision = revisionsOf(ctx, repo)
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
	change, err := readTrees(ctx, repo, resolved)
	return change, resolved, err
}

func readTrees(ctx context.Context, repo *tree.Repo, resolved Revisions) (*tree.Change, error) {
	if resolved.Head != "" {
		base, head, err := repo.Trees(ctx, resolved.Base, resolved.Head)
		if err != nil {
			return nil, err
		}
		return tree.Compare(base, head), nil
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
		head, err = repo.WorkingTree(ctx)
		return err
	})
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	return tree.Compare(base, head), nil
}

func resolve(ctx context.Context, repo *tree.Repo, revisions Revisions) (Revisions, error) {
	resolved := Revisions{Exact: true}
	findBase := sync.OnceValues(func() (string, error) {
		if revisions.Base != "" {
			return repo.Commit(ctx, revisions.Base)
		}
		branch, err := repo.DefaultBranch(ctx)
		if err != nil {
			return "", err
		}
		return repo.Commit(ctx, branch)
	})
	go findBase() //nolint:errcheck // The call below gets the result.
	tip, err := repo.Commit(ctx, cmp.Or(revisions.Head, "HEAD"))
	switch {
	case err != nil && (revisions == Revisions{} || revisions == Revisions{Base: "HEAD"}):
		return resolved, ctx.Err() // Before the first commit, everything is new.
	case err != nil:
		return resolved, err
	case revisions.Head != "":
		resolved.Head = tip
	}
	resolved.Base, err = findBase()
	if resolved.Tip = cmp.Or(revisions.Tip, resolved.Base); err != nil || revisions.Exact {
		return resolved, err
	}
	resolved.Base, err = repo.MergeBase(ctx, resolved.Base, tip)
	return resolved, err
}

// revisionsOf lists each commit that the change names once. The name is untrusted, so only a plain one reaches git.
func revisionsOf(ctx context.Context, repo *tree.Repo) func(name string) *tree.Tree {
	var cache format.Cache
	return func(name string) *tree.Tree {
		return format.Cached(&cache, []byte(name), func() *tree.Tree {
			if !plainRevision.MatchString(name) {
				return nil
			}
			commit, err := repo.Commit(ctx, name)
			if err != nil {
				return nil
			}
			files, _ := repo.Tree(ctx, commit) // What git cannot list counts as remote.
			return files
		})
	}
}

var plainRevision = regexp.MustCompile(`^\w[\w+/-]*(\.[\w+/-]+)*$`)
