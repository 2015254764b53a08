package tree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Tree returns the files of a commit.
func (r *Repo) Tree(ctx context.Context, commit string) (*Tree, error) {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil, fmt.Errorf("cannot list commit %.9s: %w. Run `git fetch`", commit, err)
	}
	entries := make([]entry, 0, strings.Count(out, "\x00"))
	for record := range records(out) {
		// <mode> <type> <id>\t<path>
		head, name, _ := strings.Cut(record, "\t")
		entries = append(entries, entry{path: name, id: head[strings.LastIndexByte(head, ' ')+1:], kind: kindOfMode(head)})
	}
	return newTree(entries, r.blobs), nil
}

func kindOfMode(record string) entryKind {
	switch {
	case strings.HasPrefix(record, "120000"):
		return symlink
	case strings.HasPrefix(record, "160000"):
		return submodule
	default:
		return regular
	}
}

// Trees returns the files of two commits. It lists one, and of the other only what differs.
func (r *Repo) Trees(ctx context.Context, first, second string) (a, b *Tree, err error) {
	var differences string
	var comparing errgroup.Group
	comparing.Go(func() (err error) {
		if differences, err = r.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--no-relative", "--no-abbrev", "--ignore-submodules=none", first, second); err != nil {
			return fmt.Errorf("cannot list commit %.9s: %w. Run `git fetch`", second, err)
		}
		return nil
	})
	a, err = r.Tree(ctx, first)
	if err = cmp.Or(err, comparing.Wait()); err != nil {
		return nil, nil, err
	}
	// :<old mode> <new mode> <old id> <new id> <status>, and then the path
	var written []entry
	for pair := range slices.Chunk(slices.Collect(records(differences)), 2) {
		words := strings.Fields(pair[0])
		written = append(written, entry{path: pair[1], id: words[3], kind: kindOfMode(words[1])})
	}
	slices.SortFunc(written, func(x, y entry) int { return strings.Compare(x.path, y.path) })
	entries, next := make([]entry, 0, len(a.entries)+len(written)), 0
	for _, e := range written {
		at, replaces := a.search(e.path)
		if entries, next = append(entries, a.entries[next:at]...), at; replaces {
			next++
		}
		if isGone := strings.Trim(e.id, "0") == ""; !isGone {
			entries = append(entries, e)
		}
	}
	return a, newTree(append(entries, a.entries[next:]...), r.blobs), nil
}
