package verify

import (
	"cmp"
	"slices"

	"github.com/planreview/planreview/internal/model"
)

// update is the two sides of an object that the change alters.
type update struct {
	before, after model.Node
	// partial is set when something that the repository does not show adds to the object.
	partial bool
	// autoscaled is set when the target has an autoscaler for the object.
	autoscaled bool
	// telling is set when the object as it was would not pass, replicas aside.
	telling bool
}

// addUpdate makes the goal wait for the difference between two objects. Its images must be set.
func (g *goal) addUpdate(before, after *model.Object, objects []*model.Object) {
	u := update{before: model.Node{Value: before.Body}, after: model.Node{Value: after.Body}, partial: after.Partial}
	u.autoscaled = slices.ContainsFunc(objects, func(o *model.Object) bool { return o.Namespace == after.Namespace && g.isScaledBy(o.Root()) })
	behind, _ := u.compare(g.kind, u.before)
	u.telling = behind != "" || slices.ContainsFunc(g.images, func(i image) bool { return i.lack(u.before) != "" })
	g.updates = append(g.updates, u)
}

func (g *goal) isScaledBy(scaler model.Node) bool {
	target := scaler.Get("spec", "scaleTargetRef")
	// KEDA lets the kind be left out.
	return nameOf(target) == g.name && cmp.Or(target.Get("kind").Text(), "Deployment") == g.kind.name
}

// compare returns the first path at which live lacks the update, and the paths at which that cannot be told.
func (u update) compare(k kind, live model.Node) (behind string, doubts []string) {
	c := comparison{
		injected: u.partial || k.name == "Pod",
		resized:  k.name == "Pod" || live.Get("metadata", "annotations", "autopilot.gke.io/resource-adjustment").Exists(),
	}
	parts := [][]string{{"spec"}, {"metadata", "annotations"}}
	// A Job without labels gets those of its pods.
	if k.name != "Job" {
		parts = append(parts, []string{"metadata", "labels"})
	}
	for _, steps := range parts {
		var at place
		for _, step := range steps {
			at = at.field(step)
		}
		behind = cmp.Or(behind, c.behind(at, u.before.Get(steps...), u.after.Get(steps...), live.Get(steps...)))
	}
	return behind, c.doubts
}

// unsynced says what an object lacks of the change. It names a field and never its value, which could be a secret.
func (g *goal) unsynced(live model.Node, w *watcher) []string {
	var lacks []string
	for _, i := range g.images {
		if lack := i.lack(live); lack != "" {
			lacks = append(lacks, lack)
		}
	}
	if len(lacks) > 0 {
		return lacks
	}
	for _, u := range g.updates {
		behind, doubts := u.compare(g.kind, live)
		if behind != "" {
			return []string{"`" + behind + notYet}
		}
		for _, path := range doubts {
			g.doubt("`" + path + "` of " + g.subject() + " differs from the manifest, and something in the cluster may be setting it")
		}
		if lack := g.scaleLack(u, live, w); lack != "" {
			return []string{lack}
		}
		if !u.telling && !u.rescales() {
			g.doubt("nothing of the change to " + g.subject() + " can be compared with the cluster, so it may be ready without having it")
		}
	}
	return nil
}

const notYet = "` does not have this change yet"

func replicasOf(o model.Node) string { return cmp.Or(o.Get("spec", "replicas").Text(), "1") }

func (u update) rescales() bool {
	_, given := u.after.Get("spec", "replicas").Int()
	return given && replicasOf(u.before) != replicasOf(u.after)
}

// scaleLack waits for replicas only while they are the one sign of the change, are as they were, and have no autoscaler.
func (g *goal) scaleLack(u update, live model.Node, w *watcher) string {
	if !u.rescales() || replicasOf(live) == replicasOf(u.after) {
		return ""
	}
	if !u.telling && !u.autoscaled && replicasOf(live) == replicasOf(u.before) {
		scaled := false
		for _, scaler := range w.peek(autoscalerKind, g.namespace).objects {
			scaled = scaled || g.isScaledBy(scaler)
		}
		if !scaled {
			return "`spec.replicas" + notYet
		}
	}
	g.doubt("`spec.replicas` of " + g.subject() + " is " + replicasOf(live) + " and not " + replicasOf(u.after) + ", which may be an autoscaler's doing")
	return ""
}
