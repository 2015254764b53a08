package siblings

import (
	"maps"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

// minUses is how often a name that nothing defines must be used to count as known.
const minUses = 3

// nearTwins finds the new uses of names that are unknown to the repository, and like one that is known.
func (c *comparison) nearTwins(e edit) []model.NearTwin {
	var found []model.NearTwin
	for _, k := range kinds() {
		for i := 0; k.twins != none && i < len(e.fresh); i++ {
			v := e.fresh[i]
			for _, name := range k.uses(v) {
				if c.isFamiliar(k, name, e) || k.twins == reordered && (v.kind != "job" || len(words(name)) < 2) {
					continue
				}
				if twin, ok := c.twinOf(k, name, v); ok {
					twin.NameUse = use(k, name, v)
					found = append(found, twin)
				}
			}
		}
	}
	return found
}

// use shows the name alone, since a password can stand beside it.
func use(k named, name string, v value) model.NameUse {
	v.text = name
	return model.NameUse{Written: v.written(), Kind: k.kind, Name: name}
}

// isFamiliar spares the search for a name that the file itself defines, or already used.
func (c *comparison) isFamiliar(k named, name string, e edit) bool {
	return name == "default" || len(words(name)) == 0 || slices.ContainsFunc(e.values, func(v value) bool { return k.defines(v) == name }) ||
		slices.ContainsFunc(e.old.values, func(v value) bool { return strings.Contains(v.place+v.text, name) && slices.Contains(k.uses(v), name) })
}

func (c *comparison) twinOf(k named, name string, at value) (model.NearTwin, bool) {
	sheets, _ := c.mentioning(search{k.kind, name, languageOf(at.file)}, k.holdingLike(name))
	defined, used := map[string]value{}, map[string][]value{}
	for _, s := range sheets {
		for _, v := range s.values {
			if other := k.defines(v); other != "" {
				defined[other] = v
			}
			if k.kind != label && mayDefine(v, name) {
				return model.NearTwin{}, false
			}
			for _, other := range k.uses(v) {
				if !c.change.Changed(v.file) {
					used[other] = append(used[other], v)
				}
			}
		}
	}
	if _, exists := defined[name]; exists || c.isProvided(k, name, len(used[name])) {
		return model.NearTwin{}, false
	}
	if twin := k.nearest(name, slices.Sorted(maps.Keys(defined))); twin != "" {
		return model.NearTwin{Twin: use(k, twin, defined[twin]), Defined: true}, true
	}
	// Of names that are only used, there may be any number of like ones, so nothing but a slip of a letter counts.
	maps.DeleteFunc(used, func(_ string, uses []value) bool { return len(uses) < minUses })
	if twin := suggest.Misspelling(name, slices.Sorted(maps.Keys(used))); twin != "" && isOneSlip(name, twin) {
		return model.NearTwin{Twin: use(k, twin, used[twin][0])}, true
	}
	return model.NearTwin{}, false
}

// isProvided reports whether something out of sight seems to define a name: others use it, or a chart's folder bears it.
// A selector that matches nothing fails in silence, so one other use of a label proves little.
func (c *comparison) isProvided(k named, name string, uses int) bool {
	if k.kind == label {
		return uses > 1
	}
	return uses > 0 || k.twins == near && slices.ContainsFunc(c.files(), func(file string) bool { return strings.Contains("/"+file, "/"+name+"/") })
}

func (k named) nearest(name string, known []string) string {
	known = slices.DeleteFunc(known, model.IsUnknown)
	if k.twins == reordered {
		sorted := slices.Sorted(slices.Values(words(name)))
		known = slices.DeleteFunc(known, func(other string) bool { return !slices.Equal(sorted, slices.Sorted(slices.Values(words(other)))) })
	}
	return suggest.NearTwin(name, known)
}

// mistakenSources finds the sources that ask a repository for a path where all others ask it for a chart, or the reverse.
func (c *comparison) mistakenSources(e edit) []model.MistakenSource {
	var found []model.MistakenSource
	for _, v := range e.fresh {
		// An OCI registry serves both.
		if v.field(0) != gitRepository && v.field(0) != chartRepository || !strings.HasPrefix(v.text, "http") || model.IsUnknown(v.text) || !c.mayShow(v) {
			continue
		}
		url := strings.TrimSuffix(v.text, "/")
		sheets, _ := c.mentioning(search{"repository", url, languageOf(v.file)}, holding(url))
		var alike, unlike []value
		for _, s := range sheets {
			for _, other := range s.values {
				switch field := other.field(0); {
				case strings.TrimSuffix(other.text, "/") != url || c.change.Changed(other.file):
				case field == v.field(0):
					alike = append(alike, other)
				case field == gitRepository || field == chartRepository:
					unlike = append(unlike, other)
				}
			}
		}
		if len(alike) == 0 && len(unlike) > 0 {
			found = append(found, model.MistakenSource{Written: v.written(), AsksForChart: v.field(0) == chartRepository, Siblings: samples(unlike)})
		}
	}
	return found
}
