// Package diff lists the values in which two structures differ.
package diff

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

const (
	// maxInline is the longest object or list that is shown as one value rather than field by field.
	maxInline = 100
	// maxPairings bounds the work of finding which elements of two lists are alike.
	maxPairings = 10_000
)

// spot is a place in a resource, as a reader sees it and as a path into its body.
type spot struct {
	label, attribute string
	path             model.Path
}

func (s spot) field(name string) spot {
	return spot{strings.TrimPrefix(s.label+"."+name, "."), strings.TrimPrefix(s.attribute+"."+name, "."), append(slices.Clip(s.path), name)}
}

// element returns a list's element. A block that can only occur once needs no name.
func (s spot) element(index int, name string) spot {
	if name != "" {
		s.label += "[" + name + "]"
	}
	s.path = append(slices.Clip(s.path), strconv.Itoa(index))
	return s
}

// differ lists the values that differ. Each field's site has its path, and no object yet.
type differ struct {
	fields []model.PlanField
	// embedding counts the documents around the value at hand.
	embedding int
	// ordered is set for a manifest, whose lists have an order, and whose texts are compared as they are written.
	ordered bool
}

// Attributes lists the values that differ between two sets of a Terraform resource's attributes.
func Attributes(before, after map[string]any) []model.PlanField {
	var d differ
	d.compareMaps(spot{}, before, after)
	return d.fields
}

func (d *differ) add(at spot, f model.PlanField) {
	f.At.Path, f.Path, f.Attribute = at.path, at.label, at.attribute
	d.fields = append(d.fields, f)
}

// IsEmpty is true for the values that providers use in place of null.
func IsEmpty(value any) bool {
	switch v := value.(type) {
	case string:
		return v == ""
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	default:
		return value == nil
	}
}

// Equal compares two values of plain data.
func Equal(a, b any) bool {
	switch a.(type) {
	case []any, map[string]any:
		return reflect.DeepEqual(a, b)
	default:
		return a == b
	}
}

func (d *differ) compare(at spot, before, after any) {
	// Inside a document, an empty value means something.
	if Equal(before, after) || d.embedding == 0 && IsEmpty(before) && IsEmpty(after) {
		return
	}
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	oldText, wasText := before.(string)
	newText, isText := after.(string)
	switch {
	case d.ordered && (wasMap && isMap || before == nil && len(newMap) > 0):
		d.compareMaps(at, oldMap, newMap)
	case d.ordered && (wasList && isList || before == nil && len(newList) > 0 || after == nil && len(oldList) > 0):
		d.compareOrdered(at, oldList, newList)
	case d.ordered && wasText && isText && strings.Contains(oldText+newText, "\n"):
		d.compareLines(at, oldText, newText)
	case d.ordered:
		d.addValues(at, Show(before), Show(after))
	case (IsEmpty(before) || IsEmpty(after)) && d.fitsInline(before, after):
		d.add(at, model.PlanField{From: d.show(before), To: d.show(after)})
	case (wasMap || before == nil) && (isMap || after == nil):
		d.compareMaps(at, oldMap, newMap)
	case (wasList || before == nil) && (isList || after == nil):
		d.compareLists(at, oldList, newList)
	case (wasText || before == nil) && (isText || after == nil) && newText != model.UnknownText:
		d.compareTexts(at, oldText, newText)
	case wasText && isList && d.embedding > 0: // A policy may write a list of one as its element.
		d.compareLists(at, []any{before}, newList)
	case wasList && isText && d.embedding > 0:
		d.compareLists(at, oldList, []any{after})
	default:
		d.add(at, model.PlanField{From: d.show(before), To: d.show(after)})
	}
}

// fitsInline reports whether a value that comes or goes as a whole is short enough for one line.
// A resource's own blocks and maps are taken apart all the same, so that rules find each attribute by name.
func (d *differ) fitsInline(before, after any) bool {
	for _, value := range []any{before, after} {
		_, isMap := value.(map[string]any)
		list, _ := value.([]any)
		if len(list) > 0 {
			_, isMap = list[0].(map[string]any)
		}
		if text := d.show(value); isMap && d.embedding == 0 || len(text) > maxInline || strings.Contains(text, `\n`) {
			return false
		}
	}
	return true
}

func (d *differ) compareMaps(at spot, before, after map[string]any) {
	var names []string
	for name, value := range before {
		if !Equal(value, after[name]) {
			names = append(names, name)
		}
	}
	for name := range after {
		if _, had := before[name]; !had {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		d.compare(at.field(name), before[name], after[name])
	}
}

// compareLists treats every list as a set, since a plan does not say which are. A new order alone is still noted.
func (d *differ) compareLists(at spot, before, after []any) {
	if len(before) <= 1 && len(after) <= 1 {
		old, current := model.Node{Value: before}.Get("0").Value, model.Node{Value: after}.Get("0").Value
		if name := cmp.Or(keyOf(current), keyOf(old)); old == nil || current == nil || keyOf(old) == keyOf(current) {
			told := len(d.fields)
			d.compare(at.element(0, name), old, current)
			// A block can say all that it has to by being there, as `block {}` does in a firewall's rule.
			if len(d.fields) == told && isBlock(old) != isBlock(current) {
				d.add(at, model.PlanField{From: written(compact(old)), To: written(compact(current))})
			}
			return
		}
	}
	removed, added := difference(before, after), difference(after, before)
	if len(removed)+len(added) == 0 {
		d.add(at, model.PlanField{Note: "the same elements in a new order"})
	}
	partners := pair(before, after, removed, added)
	paired := slices.Collect(maps.Values(partners))
	for _, i := range removed {
		if !slices.Contains(paired, i) {
			d.compareElement(at, i, before[i], nil)
		}
	}
	for _, j := range added {
		var old any
		if i, ok := partners[j]; ok {
			old = before[i]
		}
		d.compareElement(at, j, old, after[j])
	}
}

func (d *differ) compareElement(list spot, index int, before, after any) {
	at := list.element(index, cmp.Or(keyOf(after), keyOf(before), strconv.Itoa(index)))
	f := model.PlanField{From: written(compact(before)), To: written(compact(after))}
	if before == nil && after == nil {
		f.Note = "a null comes or goes"
	}
	if whole := f.From + f.To; (before == nil || after == nil) && len(whole) <= maxInline && !strings.Contains(whole, `\n`) {
		at.label = list.label + "[]"
		d.add(at, f)
	} else {
		d.compare(at, before, after)
	}
}

func isBlock(value any) bool {
	_, is := value.(map[string]any)
	return is
}

// compact leaves out the attributes of a block that are not set.
func compact(value any) any {
	fields, ok := value.(map[string]any)
	if !ok {
		return value
	}
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(_ string, field any) bool { return IsEmpty(field) })
	return fields
}

// difference returns the indexes of the elements that one list has more of than another.
func difference(list, other []any) []int {
	counts := map[string]int{}
	for _, item := range other {
		counts[Encode(compact(item))]++
	}
	var indexes []int
	for i, item := range list {
		key := Encode(compact(item))
		if counts[key]--; counts[key] < 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

var elementKeys = []string{"name", "Name", "Sid", "sid", "key", "id", "device_name"}

func keyOf(element any) string {
	fields, _ := element.(map[string]any)
	for _, key := range elementKeys {
		if text, _ := fields[key].(string); text != "" && text != model.UnknownText {
			return text
		}
	}
	return ""
}

// pair finds, for the index of each added element, the removed one that it most likely is a new version of.
func pair(before, after []any, removed, added []int) map[int]int {
	partners := map[int]int{}
	if len(removed)*len(added) > maxPairings {
		return partners
	}
	free := slices.Clone(removed)
	// The closest pairs choose first.
	for _, least := range []float64{1, 0.75, 0.5} {
		for _, j := range added {
			if _, done := partners[j]; done {
				continue
			}
			if n := slices.IndexFunc(free, func(i int) bool { return likeness(before[i], after[j]) >= least }); n >= 0 {
				partners[j] = free[n]
				free = slices.Delete(free, n, n+1)
			}
		}
	}
	// Failing that, a nameless block continues the one in its place.
	for _, j := range added {
		_, done := partners[j]
		if isBlock(after[j]) && !done && slices.Contains(free, j) && keyOf(before[j])+keyOf(after[j]) == "" {
			partners[j] = j
		}
	}
	return partners
}

// likeness is the share of two elements that is the same.
func likeness(a, b any) float64 {
	oldText, _ := a.(string)
	newText, _ := b.(string)
	if strings.Contains(oldText, "\n") && strings.Contains(newText, "\n") {
		return 0.5
	}
	if keyOf(a) != "" && keyOf(a) == keyOf(b) {
		return 1
	}
	old, _ := compact(a).(map[string]any)
	current, _ := compact(b).(map[string]any)
	if len(old) == 0 || len(current) == 0 || keyOf(a) != "" && keyOf(b) != "" {
		return 0
	}
	same := 0
	for name, value := range old {
		if Equal(value, current[name]) {
			same++
		}
	}
	return float64(same) / float64(max(len(old), len(current)))
}
