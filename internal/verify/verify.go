// Package verify waits until a cluster serves what a change deploys. It only lists and watches.
package verify

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// ResultVersion is the version of the JSON form.
const ResultVersion = 1

// Result is the state of all that is waited for. Its JSON tags are a released format, and its texts have names in backticks.
type Result struct {
	Version int  `json:"version"`
	Ready   bool `json:"ready"`
	// Context is "" when there was nothing to ask a cluster.
	Context string `json:"context"`
	// Commit is "" for the working tree, and for objects that are only named.
	Commit  string   `json:"commit"`
	Targets []string `json:"targets"`
	Seconds float64  `json:"seconds"`
	Objects []Object `json:"objects"`
	Skipped []Skip   `json:"skipped"`
}

// Object is the state of one object.
type Object struct {
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Ready     bool     `json:"ready"`
	Lacks     []string `json:"lacks"`
	Endpoints []string `json:"endpoints"`
	// Images are those that the cluster has for the containers of the change.
	Images []string `json:"images"`
}

// Skip is a part of the change that is not waited for.
type Skip struct {
	// Target is "" for an object that is only named.
	Target string `json:"target"`
	Reason string `json:"reason"`
}

// Options say where and how long to wait.
type Options struct {
	Access
	Timeout time.Duration
	// Progress, when set, hears the state after each change to it, and once a second.
	Progress func(*Result)
}

// Wait returns once every object is ready at the same time, or at the timeout. An error means that it cannot know.
func Wait(ctx context.Context, plan *Plan, options Options) (*Result, error) {
	result := &Result{Version: ResultVersion, Ready: true, Objects: []Object{}, Skipped: append([]Skip{}, plan.skipped...)}
	result.Commit, result.Targets = plan.Commit, append([]string{}, plan.Targets...)
	if plan.Empty() {
		return result, nil
	}
	cluster, err := Connect(options.Access)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w, goals, started := newWatcher(ctx, cluster), plan.settled(cluster.namespace), time.Now()
	result.Context, result.Objects = cluster.context, make([]Object, len(goals))
	deadline, second := time.After(options.Timeout), time.Tick(time.Second)
	for expired := false; ; {
		result.Ready, result.Seconds = true, time.Since(started).Round(time.Millisecond).Seconds()
		result.Skipped = result.Skipped[:len(plan.skipped)]
		for i := range goals {
			result.Objects[i] = goals[i].state(w)
			result.Ready = result.Ready && result.Objects[i].Ready
			for _, reason := range goals[i].doubts {
				if skip := (Skip{goals[i].target, reason}); !slices.Contains(result.Skipped, skip) {
					result.Skipped = append(result.Skipped, skip)
				}
			}
		}
		if expired && !w.answered {
			return nil, fmt.Errorf("the cluster of context %q did not answer within %s. Check `--context` and KUBECONFIG", cluster.context, options.Timeout)
		} else if expired || result.Ready {
			return result, nil
		}
		if options.Progress != nil {
			options.Progress(result)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			expired = true
		case <-second:
		case n := <-w.news:
			// A burst of events is judged once.
			err := w.hear(n)
			for range len(w.news) {
				if err == nil {
					err = w.hear(<-w.news)
				}
			}
			if err != nil {
				return nil, err
			}
		}
	}
}
