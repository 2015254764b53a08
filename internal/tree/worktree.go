package tree

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names objects with it.
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// working reads clean files from the object store, so that they equal their base, and the rest from disk.
type working struct {
	*blobs
	disk disk
}

func (w working) read(e entry) ([]byte, error) {
	if e.onDisk {
		return w.disk.read(e)
	}
	return w.blobs.read(e)
}

// WorkingTree returns the files as they stand, untracked ones included and ignored ones left out.
func (r *Repo) WorkingTree(ctx context.Context) (*Tree, error) {
	if r.Root == "" {
		return nil, errors.New("a bare repository has no working tree. Name a commit with `--head`")
	}
	index, err := r.git(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, fmt.Errorf("cannot list the working tree: %w", err)
	}
	dirty, err := r.git(ctx, append(r.withoutFilters(ctx), "diff-files", "-z", "--name-only", "--ignore-submodules")...)
	if err != nil {
		return nil, fmt.Errorf("cannot list the changed files: %w", err)
	}
	untracked, err := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, fmt.Errorf("cannot list the untracked files: %w", err)
	}

	entries := map[string]entry{}
	for record := range records(index) {
		// <mode> <id> <stage>\t<path>
		head, name, _ := strings.Cut(record, "\t")
		entries[name] = entry{path: name, id: strings.Fields(head)[1], kind: kindOfMode(head)}
	}
	for name := range records(dirty + untracked) {
		delete(entries, name)
		if e, ok := r.fromDisk(name); ok {
			entries[name] = e
		}
	}
	return newTree(slices.Collect(maps.Values(entries)), working{r.blobs, disk(r.Root)}), nil
}

// withoutFilters returns options that stop git from running the filters that .gitattributes names.
func (r *Repo) withoutFilters(ctx context.Context) []string {
	out, _ := r.git(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`) // It fails when there is none.
	var options []string
	for key := range records(out) {
		options = append(options, "-c", key+"=")
	}
	return options
}

func (r *Repo) fromDisk(name string) (entry, bool) {
	info, err := os.Lstat(filepath.Join(r.Root, filepath.FromSlash(name)))
	if err != nil || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(toolFolders, part) }) {
		return entry{}, false
	}
	e := entry{path: name, id: "unread:" + name, onDisk: true}
	if info.Mode()&fs.ModeSymlink != 0 {
		e.kind = symlink
	} else if !info.Mode().IsRegular() {
		return entry{}, false
	}
	if data, err := disk(r.Root).read(e); err == nil {
		e.id = r.blobID(data)
	}
	return e, true
}

func (r *Repo) blobID(data []byte) string {
	sum := sha1.New() //nolint:gosec // git names objects with it.
	if r.sha256 {
		sum = sha256.New()
	}
	sum.Write(fmt.Appendf(nil, "blob %d\x00", len(data)))
	sum.Write(data)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// records splits the output of a git command run with -z.
func records(out string) iter.Seq[string] {
	return strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 })
}
