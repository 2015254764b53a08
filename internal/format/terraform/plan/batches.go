package plan

import (
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/planreview/planreview/internal/model"
)

// entriesPerCore is how many entries one core decodes at a time. The values of most are dropped right afterwards.
const entriesPerCore = 256

// decoded is an entry as the rules will see it.
type decoded struct {
	entry    *entry
	change   *model.PlanChange
	instance model.PlanInstance
}

// changesOf yields the entries in order, and decodes those of a large plan on every core.
func (l *loader) changesOf(entries []*entry) iter.Seq[decoded] {
	loaders := []*loader{l}
	for len(loaders) < min(runtime.GOMAXPROCS(0), len(entries)/entriesPerCore) {
		other := *l
		other.cleaner = l.cleaner.twin()
		loaders = append(loaders, &other)
	}
	return func(yield func(decoded) bool) {
		for batch := range slices.Chunk(entries, entriesPerCore*len(loaders)) {
			results, panics := make([]decoded, len(batch)), make([]any, len(loaders))
			var decoding sync.WaitGroup
			for n, own := range loaders {
				decoding.Go(func() {
					defer func() { panics[n] = recover() }()
					for i := n; i < len(batch); i += len(loaders) {
						results[i].entry = batch[i]
						results[i].change, results[i].instance = own.change(batch[i])
					}
				})
			}
			decoding.Wait()
			// A bug must cost this plan alone, and the caller sees to that.
			if i := slices.IndexFunc(panics, func(cause any) bool { return cause != nil }); i >= 0 {
				panic(panics[i])
			}
			if slices.ContainsFunc(results, func(read decoded) bool { return !yield(read) }) {
				return
			}
		}
	}
}
