package verify

import (
	"reflect"
	"slices"

	"github.com/planreview/planreview/internal/model"
)

// comparison looks for a change in a live object. It reads only what differs between the two sides of the change,
// since the cluster adds to everything else.
type comparison struct {
	// injected is set where admission may put back what the change removes.
	injected bool
	// resized is set where the platform adjusts resources.
	resized bool
	// images makes images count. They otherwise have a check of their own.
	images bool
	// doubts are the paths at which the cluster has neither side of the change, and may be right to.
	doubts []string
}

// behind returns the first path at which live lacks the change from old to want, or "".
func (c *comparison) behind(at place, old, want, live model.Node) string {
	if reflect.DeepEqual(old.Value, want.Value) || !decided(want.Text()) {
		return ""
	}
	switch value := want.Value.(type) {
	case map[string]any:
		return c.inFields(at, old, want, live)
	case []any:
		if len(value) > 0 {
			return c.inList(at, old.Items(), want.Items(), live.Items())
		}
	default:
		if want.Text() != "" || at.name == "" {
			return c.inScalar(at, old, want, live)
		}
	}
	if !at.staysRemoved() {
		return c.inFields(at, old, model.Node{}, live)
	}
	if c.remains(at, old, live) {
		return at.path
	}
	return ""
}

// holds reports whether live has all that want says.
func (c *comparison) holds(at place, want, live model.Node) bool {
	whole := comparison{resized: c.resized, images: c.images}
	return whole.behind(at, model.Node{}, want, live) == ""
}

// remains reports whether live still has something that the change removes.
func (c *comparison) remains(at place, old, live model.Node) bool {
	exact := comparison{images: true}
	// What nothing at all would satisfy, such as false, is no evidence.
	if !live.Exists() || live.Value == false || live.Value == "" || exact.holds(at, old, model.Node{}) {
		return false
	}
	if !c.injected && exact.holds(at, old, live) {
		return true
	}
	c.doubts = append(c.doubts, at.path)
	return false
}

func (c *comparison) inScalar(at place, old, want, live model.Node) string {
	switch {
	case at.stores(want, live):
		return ""
	case at.name == "image" && !at.isVerbatim():
		if !c.images || (image{want: model.NewImage(model.Site{}, want.Text())}).is(model.NewImage(model.Site{}, live.Text())) {
			return ""
		}
	case c.resized && at.isQuantity() && !at.stores(old, live):
		c.doubts = append(c.doubts, at.path)
		return ""
	}
	return at.path
}

func (c *comparison) inFields(at place, old, want, live model.Node) string {
	var names []string
	for _, side := range []model.Node{want, old} {
		for name := range side.Fields() {
			if !slices.Contains(names, name) && decided(name) && !rewritten.MatchString(name) && (at.path != "spec" || name != "replicas") {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if found := c.behind(at.field(name), old.Get(name), want.Get(name), live.Get(name)); found != "" {
			return found
		}
	}
	return ""
}

func (c *comparison) inList(at place, old, want, live []model.Node) string {
	if hasNames(old) && hasNames(want) {
		return c.inNamed(at, old, want, live)
	}
	item := at.item("[]")
	if len(old) == len(want) && len(want) == len(live) {
		for i := range want {
			if found := c.behind(item, old[i], want[i], live[i]); found != "" {
				return found
			}
		}
		return ""
	}
	// Positions do not correspond, so elements are recognised by all that they hold, and in order.
	// One that the change leaves alone and the cluster does not have is rewritten by someone else.
	foreign := func(n model.Node) bool {
		same := func(other model.Node) bool { return reflect.DeepEqual(n.Value, other.Value) }
		return slices.ContainsFunc(old, same) && slices.ContainsFunc(want, same) &&
			!slices.ContainsFunc(live, func(l model.Node) bool { return c.holds(item, n, l) })
	}
	from, to := slices.DeleteFunc(slices.Clone(old), foreign), slices.DeleteFunc(slices.Clone(want), foreign)
	arrived := inOrder(len(to), live, func(i int, l model.Node) bool {
		return c.holds(item, to[i], l) && (len(from) != len(to) || c.behind(item, from[i], to[i], l) == "")
	})
	lingers := !c.injected && len(from) > len(to) && len(live) > len(want) &&
		inOrder(len(from), live, func(i int, l model.Node) bool { return c.holds(item, from[i], l) })
	if !arrived || lingers {
		return at.path
	}
	return ""
}

// inOrder reports whether live has a match for each of n elements, in their order, with any others between them.
func inOrder(n int, live []model.Node, matches func(int, model.Node) bool) bool {
	found := 0
	for _, l := range live {
		if found < n && matches(found, l) {
			found++
		}
	}
	return found == n
}

func nameOf(n model.Node) string { return n.Get("name").Text() }

// hasNames reports whether names tell all of a list's elements apart.
func hasNames(items []model.Node) bool {
	seen := map[string]bool{"": true}
	for _, item := range items {
		if seen[nameOf(item)] || !decided(nameOf(item)) {
			return false
		}
		seen[nameOf(item)] = true
	}
	return true
}

func named(items []model.Node, name string) model.Node {
	if i := slices.IndexFunc(items, func(n model.Node) bool { return nameOf(n) == name }); i >= 0 {
		return items[i]
	}
	return model.Node{}
}

func (c *comparison) inNamed(at place, old, want, live []model.Node) string {
	for _, w := range want {
		item, was := at.item("."+nameOf(w)), named(old, nameOf(w))
		found := c.behind(item, was, w, named(live, nameOf(w)))
		// A webhook may add a second element of the same name, such as another mount of a volume.
		if found != "" && !slices.ContainsFunc(live, func(l model.Node) bool { return nameOf(l) == nameOf(w) && c.behind(item, was, w, l) == "" }) {
			return found
		}
	}
	for _, o := range old {
		if item := at.item("." + nameOf(o)); !named(want, nameOf(o)).Exists() && c.remains(item, o, named(live, nameOf(o))) {
			return item.path
		}
	}
	return ""
}
