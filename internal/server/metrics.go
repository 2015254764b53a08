package server

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics have no label that names a repository, so they stay few and tell a stranger nothing.
type metrics struct {
	handler                                    http.Handler
	deliveries, jobs, reviews, publishFailures *prometheus.CounterVec
	redeliveries                               prometheus.Counter
	acknowledgement, reviewTime                prometheus.Histogram
}

func newMetrics(store *store, cache *cache) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "planreview_cache_bytes", Help: "The size of the clones on disk."}, cache.bytes)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "planreview_jobs_unfinished", Help: "Jobs that are waiting or running, on any replica."}, func() (jobs float64) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if store.row(ctx, "SELECT count(*) FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled')").Scan(&jobs) != nil {
			return math.NaN()
		}
		return jobs
	})
	return &metrics{
		handler:         promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		deliveries:      counter("planreview_deliveries_total", "Webhook deliveries, by what became of them.", "result"),
		jobs:            counter("planreview_job_attempts_total", "Attempts at jobs, by how they ended.", "kind", "result"),
		reviews:         counter("planreview_reviews_total", "Reviews, by how they ended.", "result"),
		publishFailures: counter("planreview_publish_failures_total", "Parts of a report that could not be published.", "part"),
		redeliveries:    counter("planreview_redeliveries_total", "Deliveries that GitHub was asked to send again.").WithLabelValues(),
		acknowledgement: with.NewHistogram(prometheus.HistogramOpts{Name: "planreview_webhook_seconds", Help: "The time to answer a delivery."}),
		reviewTime: with.NewHistogram(prometheus.HistogramOpts{
			Name: "planreview_review_seconds", Help: "The time to fetch, review and publish.", Buckets: prometheus.ExponentialBuckets(0.25, 2, 12),
		}),
	}
}
