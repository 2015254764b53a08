package verify

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/planreview/planreview/internal/model"
)

// gatewayLacks says why a Gateway is not programmed. A controller may call it so while its listeners are not.
func (g *goal) gatewayLacks(gateway model.Node) []string {
	if lack := conditionLack(gateway.Get("status"), "Programmed", gateway, true); lack != "" {
		return []string{lack}
	}
	listeners := gateway.Each("spec", "listeners", "*")
	var lacks, others []string
	for _, listener := range listeners {
		switch lack := listenerLack(gateway, listener); {
		case lack == "":
		case g.leavesListener(nameOf(listener)):
			others = append(others, lack)
		default:
			lacks = append(lacks, lack)
		}
	}
	if len(lacks)+len(others) == len(listeners) {
		return append(lacks, others...)
	}
	// A shared Gateway can have a broken listener that is someone else's.
	for _, lack := range others {
		g.doubt("a listener of " + g.subject() + " that the change leaves alone is not waited for: " + lack)
	}
	return lacks
}

func (g *goal) leavesListener(name string) bool {
	of := func(o model.Node) any { return named(o.Each("spec", "listeners", "*"), name).Value }
	return len(g.updates) > 0 && !slices.ContainsFunc(g.updates, func(u update) bool { return !reflect.DeepEqual(of(u.before), of(u.after)) })
}

func listenerLack(gateway, listener model.Node) string {
	if lack := refusal(named(gateway.Each("status", "listeners", "*"), nameOf(listener))); lack != "" {
		return "on listener `" + nameOf(listener) + "`, " + lack
	}
	return ""
}

// refusal says what a controller has found wrong. A status that it has not written is no evidence.
func refusal(status model.Node) string {
	for _, name := range []string{"Programmed", "Accepted"} {
		if c := condition(status, name); c.Get("status").Text() == "False" {
			return "`" + name + "` is false" + because(c)
		}
	}
	return ""
}

// parentLacks says which of a route's Gateways have not taken it, or cannot serve it.
func (g *goal) parentLacks(route model.Node, w *watcher) []string {
	identity := func(parent model.Node) string {
		return fmt.Sprintln(cmp.Or(parent.Get("namespace").Text(), g.namespace), cmp.Or(parent.Get("kind").Text(), "Gateway"),
			parent.Get("name").Text(), parent.Get("sectionName").Text(), parent.Get("port").Text())
	}
	parents, statuses := route.Each("spec", "parentRefs", "*"), route.Each("status", "parents", "*")
	if len(parents) == 0 {
		return []string{"it names no parent"}
	}
	var lacks []string
	for _, parent := range parents {
		// A controller that has been replaced leaves its entry behind, so one good entry is enough.
		lack := "it has not been accepted yet"
		for _, status := range statuses {
			if lack != "" && identity(status.Get("parentRef")) == identity(parent) {
				lack = cmp.Or(conditionLack(status, "Accepted", route, true), conditionLack(status, "ResolvedRefs", route, true))
			}
		}
		if lack = cmp.Or(lack, g.carrierLack(parent, w)); lack != "" {
			lacks = append(lacks, "on `"+parent.Get("name").Text()+"`, "+lack)
		}
	}
	return lacks
}

// carrierLack says why a route's parent is known to carry none of its traffic.
// The Gateway is often another team's, so it does not have to be readable.
func (g *goal) carrierLack(parent model.Node, w *watcher) string {
	if cmp.Or(parent.Get("kind").Text(), "Gateway") != "Gateway" || cmp.Or(parent.Get("group").Text(), gatewayGroup) != gatewayGroup {
		return ""
	}
	namespace := cmp.Or(parent.Get("namespace").Text(), g.namespace)
	gateways := w.peek(gatewayKind, namespace)
	if gateways.denied {
		g.doubt("whether Gateway `" + namespace + "/" + nameOf(parent) + "` is programmed is not known without `list` and `watch` on its kind")
	}
	if gateways.denied || gateways.unserved {
		return ""
	} else if gateways.trouble != "" {
		return gateways.trouble
	}
	gateway := gateways.objects[nameOf(parent)]
	if lack := refusal(gateway.Get("status")); lack != "" {
		return "the Gateway's " + lack
	}
	var first string
	for _, listener := range gateway.Each("spec", "listeners", "*") {
		name, port := nameOf(listener), listener.Get("port").Text()
		if cmp.Or(parent.Get("sectionName").Text(), name) != name || cmp.Or(parent.Get("port").Text(), port) != port {
			continue
		}
		lack := listenerLack(gateway, listener)
		if lack == "" {
			return ""
		}
		first = cmp.Or(first, lack)
	}
	return first
}
