package kustomize

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/planreview/planreview/internal/worker"
)

// Renderer is the name under which Render must be registered with the worker.
const Renderer = "kustomize"

// mount is where the repository appears to kustomize. It is not the root, so that ".." cannot stop at the top.
const mount = "/.repository"

// Render builds the overlay whose folder is input, and returns its objects as a JSON list.
// It is not safe outside a worker: kustomize has global state, panics, and fetches URLs.
func Render(input []byte, files worker.Files) worker.Result {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	// Flux builds this way. The file system keeps every read inside the repository.
	options.LoadRestrictions = types.LoadRestrictionsNone
	repository := &repositoryFS{FileSystem: filesys.MakeFsInMemory(), files: files}

	useMergingTable()
	built, err := krusty.MakeKustomizer(options).Run(repository, path.Join(mount, string(input)))
	if repository.customSchema {
		// Only kustomize knows how the overlay's schema combines with its own.
		openapi.ResetOpenAPI()
		built, err = krusty.MakeKustomizer(options).Run(repository, path.Join(mount, string(input)))
	}
	result := worker.Result{Retire: repository.customSchema}
	if err == nil {
		result.Output, err = marshal(built)
	}
	if err != nil {
		result.Failure = strings.ReplaceAll(err.Error(), mount+"/", "")
	}
	return result
}

// marshal returns what kustomize would print, as a JSON list. kustomize writes each object as YAML and parses that
// again. The round trip is a sixth of a build, and is needed only where it can change a value's type.
func marshal(built resmap.ResMap) ([]byte, error) {
	var objects []any
	for _, r := range built.Resources() {
		var body map[string]any
		if keepsTypes(r.YNode()) && r.YNode().Decode(&body) == nil {
			objects = append(objects, body)
		} else {
			objects = append(objects, &r.RNode)
		}
	}
	return json.Marshal(objects)
}

// keepsTypes is false for a tree in which an edit has left a scalar's tag and style at odds, or has left it empty.
func keepsTypes(n *yaml.Node) bool {
	if n.Kind == yaml.ScalarNode {
		return n.Tag == yaml.NodeTagString || n.Style == 0 && n.Value != ""
	}
	return (n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode) && !slices.ContainsFunc(n.Content, func(inner *yaml.Node) bool { return !keepsTypes(inner) })
}

// repositoryFS reads through the parent process. Whatever else kustomize tries goes to an empty in-memory disk.
type repositoryFS struct {
	filesys.FileSystem
	files worker.Files
	// customSchema is set once a build may have replaced kustomize's process-wide OpenAPI schema.
	customSchema bool
}

func (r *repositoryFS) lookUp(name string) worker.File {
	relative, inside := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", mount+"/")
	if !inside {
		return worker.File{}
	}
	return r.files(path.Clean(relative))
}

func (r *repositoryFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	file := r.lookUp(name)
	resolved := path.Join(mount, file.Path)
	switch {
	case !file.Exists:
		return "", "", &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	case file.IsDir:
		return filesys.ConfirmedDir(filepath.FromSlash(resolved)), "", nil
	default:
		return filesys.ConfirmedDir(filepath.FromSlash(path.Dir(resolved))), path.Base(resolved), nil
	}
}

func (r *repositoryFS) ReadFile(name string) ([]byte, error) {
	file := r.lookUp(name)
	switch {
	case !file.Exists:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case file.IsDir:
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("is a directory")}
	}
	r.customSchema = r.customSchema || IsKustomization(file.Path) && strings.Contains(string(file.Data), "openapi")
	return file.Data, nil
}

func (r *repositoryFS) Exists(name string) bool { return r.lookUp(name).Exists }

func (r *repositoryFS) IsDir(name string) bool { return r.lookUp(name).IsDir }
