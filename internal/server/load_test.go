package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

// BenchmarkLoad sends ten pushes to each of 100 pull requests, eight at a time, while the server reviews them.
// It reports the slowest round's times to acknowledge, and the server's memory after the first round and the last.
func BenchmarkLoad(b *testing.B) {
	const pulls, pushes, senders = 100, 10, 8
	w := newWorld(b)
	// One round ends on another commit than the next, so each has a review to do for every pull request.
	var heads []string
	for i := range pushes + 1 {
		heads = append(heads, w.Commit(w.base, fake.Manifest, fake.Tagged(fmt.Sprintf("1.%d.0", i+1))))
	}
	p := w.start()
	var median, p99 time.Duration
	var memory []float64
	for round := 0; b.Loop(); round++ {
		times := make([]time.Duration, pulls*pushes)
		last := ""
		for push := range pushes {
			last = heads[(round+push)%len(heads)]
			var sending errgroup.Group
			sending.SetLimit(senders)
			for number := range pulls {
				sending.Go(func() error {
					event, began := w.pushEvent(number+1, last), time.Now()
					if status := w.Deliver("", "", "pull_request", event); status != http.StatusAccepted {
						return fmt.Errorf("status %d", status)
					}
					times[push*pulls+number] = time.Since(began)
					return nil
				})
			}
			if err := sending.Wait(); err != nil {
				b.Fatal(err)
			}
		}
		p.settle()
		for number := range pulls {
			w.mustComment(number+1, last)
		}
		w.mustHaveNoRunningCheck()
		slices.Sort(times)
		median, p99 = max(median, times[len(times)/2]), max(p99, times[len(times)*99/100])
		memory = append(memory, p.metric("process_resident_memory_bytes")/1e6)
	}
	b.ReportMetric(median.Seconds()*1000, "ack-p50-ms")
	b.ReportMetric(p99.Seconds()*1000, "ack-p99-ms")
	b.ReportMetric(memory[0], "first-RSS-MB")
	b.ReportMetric(memory[len(memory)-1], "last-RSS-MB")
}
