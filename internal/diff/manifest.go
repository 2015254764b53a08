package diff

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/planreview/planreview/internal/model"
)

// Manifest lists the values that differ between two bodies. Lists are compared by key where they have one,
// and texts of many lines line by line.
func Manifest(before, after map[string]any) []model.PlanField {
	d := differ{ordered: true, embedding: 1}
	d.compareMaps(spot{}, before, after)
	return d.fields
}

func (d *differ) addValues(at spot, from, to string) {
	if from != to {
		d.add(at, model.PlanField{From: from, To: to})
	}
}

func (d *differ) compareOrdered(at spot, before, after []any) {
	oldKeys, newKeys := listKeys(before), listKeys(after)
	switch {
	case oldKeys != nil && newKeys != nil:
		kept := slices.DeleteFunc(slices.Clone(oldKeys), func(key string) bool { return !slices.Contains(newKeys, key) })
		told := len(d.fields)
		for i, key := range oldKeys {
			if !slices.Contains(kept, key) {
				d.addValues(at.element(i, key), showElement(before[i]), "")
			}
		}
		for i, key := range newKeys {
			if j := slices.Index(oldKeys, key); j >= 0 {
				d.compare(at.element(i, key), before[j], after[i])
			} else {
				d.addValues(at.element(i, key), "", showElement(after[i]))
			}
		}
		if len(d.fields) == told && !slices.Equal(kept, newKeys) {
			d.addValues(at, "["+strings.Join(oldKeys, ", ")+"]", "["+strings.Join(newKeys, ", ")+"]")
		}
	case len(before) == len(after) && (model.Node{Value: after[0]}).Text() == "":
		for i := range after {
			d.compare(at.element(i, strconv.Itoa(i)), before[i], after[i])
		}
	default:
		at.label += "[]"
		d.compareSequences(at, showAll(before), showAll(after))
	}
}

// compareLines lists each line that changes. The first of those fields also has the whole diff.
func (d *differ) compareLines(at spot, before, after string) {
	old, current, first := strings.Split(before, "\n"), strings.Split(after, "\n"), len(d.fields)
	if d.compareSequences(at, old, current); len(d.fields) > first {
		d.fields[first].Lines = outlinedDiff(old, current)
	}
}

func (d *differ) compareSequences(at spot, before, after []string) {
	for _, hunk := range lcs.DiffLines(before, after) {
		removed, added := before[hunk.Start:hunk.End], after[hunk.ReplStart:hunk.ReplEnd]
		for i := range max(len(removed), len(added)) {
			from, to := "", ""
			if i < len(removed) {
				from = removed[i]
			}
			if i < len(added) {
				to = added[i]
			}
			d.addValues(at, from, to)
		}
	}
}

// Show writes a value as JSON, but for a text that needs no quotes.
func Show(value any) string {
	if value == nil {
		return ""
	}
	if text, isText := value.(string); isText && text != "" {
		if _, err := strconv.ParseFloat(text, 64); err != nil && text != "true" && text != "false" {
			return text
		}
	}
	return Encode(value)
}

// listKeys returns each element's key, or nil unless all have one and no two share it.
func listKeys(list []any) []string {
	keys := make([]string, len(list))
	for i, item := range list {
		field, value := model.Node{Value: item}.Key()
		if keys[i] = value; field != "name" {
			keys[i] = field + "=" + value
		}
		if field == "" || slices.Contains(keys[:i], keys[i]) {
			return nil
		}
	}
	return keys
}

// showElement leaves out the key that the path already has.
func showElement(element any) string {
	key, _ := model.Node{Value: element}.Key()
	fields, _ := element.(map[string]any)
	rest := maps.Clone(fields)
	delete(rest, key)
	if len(rest) == 1 && rest["value"] != nil {
		return Show(rest["value"])
	}
	if len(rest) == 0 {
		return Show(element)
	}
	return Show(rest)
}

func showAll(list []any) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = Show(item)
	}
	return texts
}
