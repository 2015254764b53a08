package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Scope is some paths on disk, together with the tree that they can refer into.
type Scope struct {
	// Root is the tree's folder, as an absolute path.
	Root  string
	Tree  *Tree
	Paths []string
}

// Around returns the scope of files and folders on disk. Its root is their repository's. Without a repository,
// it is the working directory if that holds them, or higher up if their own relative paths lead there.
func Around(paths []string) (Scope, error) {
	var scope Scope
	absolute := make([]string, len(paths))
	for i, name := range paths {
		resolved, err := realPath(name)
		if err != nil {
			return scope, fmt.Errorf("cannot read %s: %w. Check the path", name, withoutPath(err))
		}
		absolute[i] = resolved
		scope.Root = commonFolder(scope.Root, rootOf(resolved))
	}
	for _, name := range absolute {
		relative, err := filepath.Rel(scope.Root, name)
		if err != nil {
			return scope, fmt.Errorf("%s and %s share no folder. Lint them in separate runs", scope.Root, name)
		}
		scope.Paths = append(scope.Paths, filepath.ToSlash(relative))
	}
	var err error
	scope.Tree, err = Folder(scope.Root)
	return scope, err
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func rootOf(name string) string {
	root := name
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		root = filepath.Dir(name)
	}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	if here, err := realPath("."); err == nil && here != filepath.Dir(here) && commonFolder(here, root) == here {
		root = here
	}
	for higher := highestReference(root); higher != root; higher = highestReference(root) {
		root = higher
	}
	return root
}

var upwardPath = regexp.MustCompile(`(?m)(?:^\s*- |source\s*=\s*|path: )["']?(\.\./[^\s"',]*)`)

// highestReference returns the folder that holds all that the kustomizations and modules below dir refer to.
func highestReference(dir string) string {
	highest := dir
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error { // Folder reports what cannot be read.
		if err == nil && d.IsDir() && slices.Contains(toolFolders, d.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasPrefix(strings.ToLower(d.Name()), "kustomization") && filepath.Ext(name) != ".tf" {
			return nil //nolint:nilerr // See above.
		}
		text, _ := disk(filepath.Dir(name)).read(entry{path: d.Name()})
		for _, match := range upwardPath.FindAllSubmatch(text, -1) {
			named := filepath.Join(filepath.Dir(name), string(match[1]))
			above := commonFolder(highest, named)
			if _, err := os.Stat(named); err == nil && above != filepath.Dir(above) {
				highest = above
			}
		}
		return nil
	})
	return highest
}

func commonFolder(a, b string) string {
	if a == "" {
		return b
	}
	for a != filepath.Dir(a) && !Within(filepath.ToSlash(a), filepath.ToSlash(b)) {
		a = filepath.Dir(a)
	}
	return a
}
