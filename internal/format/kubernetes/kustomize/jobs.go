package kustomize

import (
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/planreview/planreview/internal/worker"
)

// briefInput is the size of the files of a build that takes a few milliseconds.
const briefInput = 32 << 10

var errShareFails = errors.New("a share of the overlay does not build")

// render has kustomize build the overlay. The failure is kustomize's own message.
func (o *overlay) render(resources []*resource) (bodies []map[string]any, failure string, err error) {
	whole := o.known()
	if s, shares := o.split(resources); s != nil {
		built := make([][]map[string]any, len(shares))
		var serving sync.Mutex
		var group errgroup.Group
		group.SetLimit(2 * runtime.GOMAXPROCS(0))
		for i, some := range shares {
			group.Go(func() (err error) {
				var failure string
				if built[i], failure, err = o.run(s.files(some, whole), func(name string) worker.File {
					serving.Lock()
					defer serving.Unlock()
					return o.serve(name)
				}); failure != "" {
					return errShareFails
				}
				return err
			})
		}
		if err := group.Wait(); err == nil {
			if bodies, ok := s.join(shares, built); ok {
				return bodies, "", nil
			}
		} else if !errors.Is(err, errShareFails) {
			return nil, "", err
		}
	}
	return o.run(whole, o.serve)
}

func (o *overlay) run(known map[string]worker.File, serve worker.Files) (bodies []map[string]any, failure string, err error) {
	size := 0
	for _, file := range known {
		size += len(file.Data)
	}
	result, err := o.env.Render(o.ctx, worker.Job{Renderer: Renderer, Input: []byte(o.target.Path), Known: known, Brief: size < briefInput}, serve)
	if err == nil && result.Failure == "" && json.Unmarshal(result.Output, &bodies) != nil {
		err = errors.New("a worker sent an unreadable answer")
	}
	return bodies, result.Failure, err
}
