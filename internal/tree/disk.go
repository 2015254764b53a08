package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
)

// disk reads entries from a folder.
type disk string

func (d disk) read(e entry) ([]byte, error) {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = root.Close() }()
	name := filepath.FromSlash(e.path)
	if e.kind == symlink {
		destination, err := root.Readlink(name)
		return []byte(filepath.ToSlash(destination)), withoutPath(err)
	}
	if info, err := root.Stat(name); err == nil && info.Size() > MaxFileSize {
		return nil, errTooLarge
	}
	data, err := root.ReadFile(name)
	return data, withoutPath(err)
}

func (disk) prefetch([]entry) {}

// withoutPath keeps the checkout's location out of reports.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return errors.New(pathErr.Err.Error())
	}
	return err
}

// toolFolders hold what tools download or generate.
var toolFolders = []string{".git", ".terraform", ".terragrunt-cache", "node_modules"}

// Folder returns the files below a folder as they stand, without git.
func Folder(root string) (*Tree, error) {
	var entries []entry
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			// Listed as a file, an unreadable folder is reported by whatever needs it.
			entries = append(entries, entry{path: name})
		case d.IsDir() && slices.Contains(toolFolders, d.Name()):
			return fs.SkipDir
		case d.Type()&fs.ModeSymlink != 0:
			entries = append(entries, entry{path: name, kind: symlink})
		case d.Type().IsRegular():
			entries = append(entries, entry{path: name})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", root, withoutPath(err))
	}
	return newTree(addAbsentSubmodules(disk(root), entries), disk(root)), nil
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*"?([^"\r\n]*[^"\s])`)

// addAbsentSubmodules adds the submodules that are not checked out, whose folders would otherwise pass for empty.
func addAbsentSubmodules(d disk, entries []entry) []entry {
	text, _ := d.read(entry{path: ".gitmodules"})
	for _, match := range submodulePath.FindAllSubmatch(text, -1) {
		dir := path.Clean(string(match[1]))
		if fs.ValidPath(dir) && !slices.ContainsFunc(entries, func(e entry) bool { return Within(dir, e.path) }) {
			entries = append(entries, entry{path: dir, kind: submodule})
		}
	}
	return entries
}
