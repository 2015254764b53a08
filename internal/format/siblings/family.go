package siblings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/layout"
)

const (
	maxFamilies = 3
	// maxMembers bounds the counterparts of one family that are read, and maxNeighbours the files of one folder.
	maxMembers    = 10
	maxNeighbours = 40
)

// member is a file that stands for one environment or instance.
type member struct {
	identity
	*sheet
	// places holds its values by their place with its name blanked. It is filled when first asked.
	places map[string][]value
}

func (m *member) at(place string) []value {
	if m.places == nil {
		m.places = map[string][]value{}
		for _, v := range m.values {
			blanked := m.placeOf(v)
			m.places[blanked] = append(m.places[blanked], v)
		}
	}
	return m.places[place]
}

func (m *member) placeOf(v value) string {
	place, _ := m.blank(v.place)
	return place
}

// find returns the value at a place that follows a pattern with the member's own name.
func (m *member) find(place, pattern string) (value, bool) {
	for _, v := range m.at(place) {
		if blanked, _ := m.blank(v.text); blanked == pattern {
			return v, true
		}
	}
	return value{}, false
}

// family is a file with its counterparts: those whose paths differ from its own in one name.
type family struct {
	own           *member
	others        []*member
	isEnvironment bool
	// gone are the values that the file had only at the base.
	gone []value
}

// axis is the step of a path, and the name in it, in which counterparts differ.
type axis struct {
	step int
	name string
}

type counterpart struct{ file, name string }

// counterparts sorts the files whose paths differ from one in a single name by where they differ.
func counterparts(file string, files []string) map[axis][]counterpart {
	found, steps := map[axis][]counterpart{}, strings.Split(file, "/")
	for _, other := range files {
		if other == file || path.Ext(other) != path.Ext(file) || strings.Count(other, "/") != len(steps)-1 {
			continue
		}
		i, rest := 0, other
		step, below, _ := strings.Cut(rest, "/")
		for ; step == steps[i]; step, below, _ = strings.Cut(rest, "/") {
			i, rest = i+1, below
		}
		ownBelow := strings.Join(steps[i+1:], "/")
		if below != ownBelow && below != strings.ReplaceAll(ownBelow, steps[i], step) {
			continue
		}
		if own, theirs := difference(steps[i], step); own != "" && theirs != "" && isWordByte(own[0]) && isWordByte(theirs[0]) {
			found[axis{i, own}] = append(found[axis{i, own}], counterpart{other, theirs})
		}
	}
	return found
}

func (a axis) isEnvironment(file string) bool {
	steps := strings.Split(file, "/")
	isLast := a.step == len(steps)-1
	return layout.Stage(a.name) != "" || layout.IsEnvironment(path.Join(steps[:a.step+1]...)) ||
		isLast && (path.Ext(file) == ".tfvars" || layout.HasWord(steps[a.step], "values"))
}

// families reads a bounded number of a file's counterparts: environments first, and first those that its new values name.
func (c *comparison) families(e edit) []family {
	var named strings.Builder
	for _, v := range e.fresh {
		named.WriteString(v.text + " ")
	}
	found := counterparts(e.file, c.files())
	axes := make([]axis, 0, len(found))
	for a := range found {
		axes = append(axes, a)
	}
	slices.SortFunc(axes, func(a, b axis) int {
		return cmp.Or(trueFirst(a.isEnvironment(e.file), b.isEnvironment(e.file)), len(found[b])-len(found[a]), a.step-b.step, cmp.Compare(a.name, b.name))
	})
	var families []family
	for _, a := range axes[:min(len(axes), maxFamilies)] {
		f := family{isEnvironment: a.isEnvironment(e.file), gone: e.gone}
		f.own = &member{identity: newIdentity(a.name, f.isEnvironment), sheet: e.sheet}
		var first, later []counterpart
		for _, other := range found[a] {
			if strings.Contains(named.String(), other.name) {
				first = append(first, other)
			} else {
				later = append(later, other)
			}
		}
		chosen := slices.Concat(first, later)[:min(len(found[a]), maxMembers)]
		names := make([]string, len(chosen))
		for i, other := range chosen {
			names[i] = other.file
		}
		for i, s := range c.afford(names) {
			f.others = append(f.others, &member{identity: newIdentity(chosen[i].name, f.isEnvironment), sheet: s})
		}
		families = append(families, f)
	}
	return families
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// neighbours reads the files of the same language in a file's folder, itself among them, or none where there are too many.
func (c *comparison) neighbours(e edit) []*sheet {
	names := slices.DeleteFunc(c.head.env.Tree.List(path.Dir(e.file)), func(name string) bool { return path.Ext(name) != path.Ext(e.file) })
	if len(names) > maxNeighbours {
		return nil
	}
	return c.afford(names)
}
