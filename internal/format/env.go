package format

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/planreview/planreview/internal/fetch"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/worker"
	"github.com/planreview/planreview/internal/yamldoc"
)

// Env is one side of a change, with the services that both sides share.
type Env struct {
	Tree    *tree.Tree
	Secrets *secret.Masker
	Workers *worker.Pool
	Cache   *Cache
	// Fetcher is nil unless fetching is on.
	Fetcher *fetch.Client
	// KubernetesVersion returns the version that the settings say the clusters run, or "".
	KubernetesVersion func() string
}

// YAML parses a file of the tree. The documents are shared, so the caller must not change them.
// The error is a *yamldoc.Error, which comes with the documents before it, or one of tree.ReadFile's.
func (e Env) YAML(name string) ([]yamldoc.Doc, error) {
	text, err := e.Tree.Text(name)
	if err != nil {
		return nil, err
	}
	docs, fault := e.Parse(text)
	if fault != nil {
		return docs, fault
	}
	return docs, nil
}

// Parse is yamldoc.Parse, once for each text.
func (e Env) Parse(text []byte) ([]yamldoc.Doc, *yamldoc.Error) {
	type parsed struct {
		docs  []yamldoc.Doc
		fault *yamldoc.Error
	}
	result := Cached(e.Cache, text, func() parsed {
		docs, fault := yamldoc.Parse(text)
		return parsed{docs, fault}
	})
	return result.docs, result.fault
}

// Record files an error of Env.YAML under the target: a syntax error as a fault, an unreadable file as a gap.
// It ignores a file that does not exist, which only the caller can judge.
func Record(target *model.Target, name string, err error) {
	if errors.Is(err, yamldoc.ErrTooMany) {
		target.SkipFile(model.Limit, name, "`%s` is not read: %s. Split it", name, yamldoc.ErrTooMany.Cause)
	} else if syntax, ok := errors.AsType[*yamldoc.Error](err); ok {
		target.Faults = append(target.Faults, model.Fault{
			At:    model.Anchor("syntax/"+path.Base(name), source.At(name, syntax.Line)),
			Tool:  "yaml",
			Cause: "`" + name + "` is not valid YAML: " + syntax.Cause + ".",
		})
	} else if errors.Is(err, tree.ErrUnreadable) {
		target.SkipFile(model.Unreadable, name, "%v", err)
	}
}

// Render runs a job in a worker, unless one with the same input and files has run: the sides, and the clusters of one side,
// mostly build the same. The result is shared.
func (e Env) Render(ctx context.Context, job worker.Job, files worker.Files) (worker.Result, error) {
	type rendered struct {
		worker.Result
		err   error
		asked map[string]worker.File
	}
	key := sha256.New()
	_, _ = fmt.Fprintf(key, "%s %d %s", job.Renderer, len(job.Input), job.Input)
	for _, name := range slices.Sorted(maps.Keys(job.Known)) {
		file := job.Known[name]
		_, _ = fmt.Fprintf(key, "%q %q %t %t %d %s", name, file.Path, file.Exists, file.IsDir, len(file.Data), file.Data)
	}
	shared := Cached(e.Cache, key.Sum(nil), func() rendered {
		r := rendered{asked: map[string]worker.File{}}
		r.Result, r.err = e.Workers.Run(ctx, job, func(name string) worker.File {
			r.asked[name] = files(name)
			return r.asked[name]
		})
		return r
	})
	for name, answer := range shared.asked {
		if !reflect.DeepEqual(files(name), answer) {
			return e.Workers.Run(ctx, job, files)
		}
	}
	return shared.Result, shared.err
}
