package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// state judges one goal by what the cluster holds now.
func (g *goal) state(w *watcher) Object {
	o := Object{Kind: g.kind.name, Namespace: g.namespace, Name: g.name, Lacks: []string{}, Endpoints: []string{}, Images: []string{}}
	g.doubts = nil
	live, missing := w.get(g.ref)
	if missing != "" {
		o.Lacks = append(o.Lacks, missing)
		return o
	}
	o.Endpoints = append(o.Endpoints, endpointsOf(g.kind, live)...)
	for _, i := range g.images {
		if got := i.in(live).Text; got != "" && !slices.Contains(o.Images, got) {
			o.Images = append(o.Images, got)
		}
	}
	lacks := g.unsynced(live, w)
	if live.Get("metadata", "deletionTimestamp").Exists() {
		lacks = []string{"it is being deleted"}
	} else if len(lacks) == 0 {
		lacks = g.lacks(live, w)
	}
	for _, lack := range lacks {
		if lack != "" && !slices.Contains(o.Lacks, lack) {
			o.Lacks = append(o.Lacks, lack)
		}
	}
	o.Ready = len(o.Lacks) == 0
	return o
}

// lacks says what an object that has the change still needs. An empty phrase is nothing.
func (g *goal) lacks(live model.Node, w *watcher) []string {
	var lacks []string
	balanced := g.kind == serviceKind && live.Get("spec", "type").Text() == "LoadBalancer"
	switch _, listed := kindNamed(g.kind.name + "." + g.kind.group); {
	case !listed:
		return []string{customLack(live)}
	case (g.kind.name == "Ingress" || balanced) && len(endpointsOf(g.kind, live)) == 0:
		lacks = append(lacks, "it has no address yet")
	case g.kind == serviceKind && g.backend && !balanced:
		return []string{backend{namespace: g.namespace, name: g.name}.lack(w)}
	case g.kind == gatewayKind:
		return g.gatewayLacks(live)
	case g.kind.isRoute():
		lacks = g.parentLacks(live, w)
	case g.kind.name == "ExternalSecret":
		// It records its generation only at the start of this field.
		if synced, _, ok := strings.Cut(live.Get("status", "syncedResourceVersion").Text(), "-"); ok && synced != live.Get("metadata", "generation").Text() {
			return []string{cmp.Or(conditionLack(live.Get("status"), "Ready", live, false), notSeen)}
		}
		return []string{conditionLack(live.Get("status"), "Ready", live, false)}
	default:
		lacks = append(lacks, rolloutLack(g.kind.name, live))
	}
	for _, b := range backendsOf(g.kind, live, g.namespace) {
		lacks = append(lacks, b.lack(w))
	}
	return lacks
}

const notSeen = "its controller has not seen the latest generation"

func count(n model.Node) int {
	number, _ := n.Int()
	return number
}

func condition(status model.Node, name string) model.Node {
	for _, c := range status.Get("conditions").Items() {
		if c.Get("type").Text() == name {
			return c
		}
	}
	return model.Node{}
}

// conditionLack says why a condition does not hold. It gives the reason and not the message, which can quote a secret.
// A strict condition has to name the generation that it is about.
func conditionLack(status model.Node, name string, o model.Node, strict bool) string {
	c := condition(status, name)
	observed := c.Get("observedGeneration")
	switch {
	case !c.Exists():
		return "it has no `" + name + "` condition yet"
	case c.Get("status").Text() != "True":
		return fmt.Sprintf("`%s` is %s%s", name, strings.ToLower(c.Get("status").Text()), because(c))
	case (strict || observed.Exists()) && count(observed) < count(o.Get("metadata", "generation")):
		return "`" + name + "` is about an earlier generation"
	default:
		return ""
	}
}

func because(condition model.Node) string {
	if reason := condition.Get("reason").Text(); reason != "" {
		return " (`" + reason + "`)"
	}
	return ""
}

func rolloutLack(kind string, o model.Node) string {
	status := o.Get("status")
	switch kind {
	case "Job":
		if failed := condition(status, "Failed"); failed.Get("status").Text() == "True" {
			return "it has failed" + because(failed)
		}
		return conditionLack(status, "Complete", o, false)
	case "Pod":
		if status.Get("phase").Text() == "Succeeded" {
			return ""
		}
		return conditionLack(status, "Ready", o, false)
	case "Deployment", "StatefulSet", "DaemonSet", "Rollout":
	default:
		return ""
	}
	// A Rollout writes the number as a string.
	if observed, _ := strconv.Atoi(status.Get("observedGeneration").Text()); observed < count(o.Get("metadata", "generation")) {
		return notSeen
	}
	if phase := status.Get("phase").Text(); kind == "Rollout" {
		return map[bool]string{false: "it is `" + cmp.Or(phase, "Progressing") + "`, not `Healthy`"}[phase == "Healthy"]
	}
	lack := replicaLack(kind, o)
	if progress := condition(status, "Progressing"); lack != "" && (progress.Get("status").Text() == "False" || o.Get("spec", "paused").True()) {
		lack += because(progress)
	}
	return lack
}

func replicaLack(kind string, o model.Node) string {
	status, wanted, held := o.Get("status"), 1, 0
	if replicas, ok := o.Get("spec", "replicas").Int(); ok {
		wanted = replicas
	}
	updated, total, available := count(status.Get("updatedReplicas")), count(status.Get("replicas")), count(status.Get("availableReplicas"))
	switch kind {
	case "StatefulSet":
		held, total, available = count(o.Get("spec", "updateStrategy", "rollingUpdate", "partition")), 0, count(status.Get("readyReplicas"))
		// Without this delay the two counts are the same, and older clusters have only the first.
		if count(o.Get("spec", "minReadySeconds")) > 0 {
			available = count(status.Get("availableReplicas"))
		}
	case "DaemonSet":
		wanted, updated, available = count(status.Get("desiredNumberScheduled")), count(status.Get("updatedNumberScheduled")), count(status.Get("numberAvailable"))
	}
	switch {
	case updated < wanted-held:
		return fmt.Sprintf("%d of %d pods are updated", updated, wanted-held)
	case total > updated:
		return fmt.Sprintf("%d of its %d pods are still old", total-updated, total)
	case available < wanted:
		return fmt.Sprintf("%d of %d pods are available", available, wanted)
	default:
		return ""
	}
}

// customLack judges a workload of an unlisted kind by the conventions that it follows.
func customLack(o model.Node) string {
	status := o.Get("status")
	if observed, ok := status.Get("observedGeneration").Int(); !status.Exists() || ok && observed < count(o.Get("metadata", "generation")) {
		return notSeen
	}
	if status.Get("updatedReplicas").Exists() && status.Get("availableReplicas").Exists() {
		return replicaLack("", o)
	}
	for _, name := range []string{"Ready", "Available"} {
		if condition(status, name).Exists() {
			return conditionLack(status, name, o, false)
		}
	}
	if ready, wanted := count(status.Get("readyReplicas")), count(o.Get("spec", "replicas")); ready < wanted {
		return fmt.Sprintf("%d of %d pods are ready", ready, wanted)
	}
	return ""
}
