package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/planreview/planreview/internal/model"
)

// narrowing is one way in which a type takes less than it did.
type narrowing struct {
	reason string
	loose  bool
	way    model.Narrowing
}

func narrowedVariable(old, v *model.Variable, i *model.Interface) (model.NarrowedVariable, bool) {
	found, at := narrowings("", old.Type, v.Type), v.TypeAt
	if old.Nullable && !v.Nullable && v.Required {
		found = append(found, narrowing{reason: "no longer accepts `null`"})
	}
	if len(found) == 0 {
		if found, at = newlyRejected(old, v, i); len(found) == 0 {
			return model.NarrowedVariable{}, false
		}
	}
	first := found[max(0, slices.IndexFunc(found, func(n narrowing) bool { return !n.loose }))]
	narrowed := model.NarrowedVariable{Declaration: declaration(i, v), Reason: first.reason, Loose: first.loose, Way: first.way}
	if _, err := convert.Convert(old.Default, v.Type); err != nil {
		narrowed.Loose = false
	} else if old.Type == cty.String && v.Type == cty.Bool && old.Default != cty.NilVal && !old.Default.IsNull() {
		narrowed.Loose = true // A text that defaults to true or false has been a switch all along.
	}
	narrowed.At = at
	return narrowed, true
}

// narrowings lists what cty's conversion to next rejects or drops of the values of old.
func narrowings(path string, old, next cty.Type) []narrowing {
	switch {
	case next == cty.DynamicPseudoType, old.Equals(next):
		return nil
	case old.IsObjectType() && next.IsObjectType():
		return objectNarrowings(path, old, next)
	case isSequence(old) && isSequence(next), old.IsMapType() && next.IsMapType():
		return narrowings(path+"[*]", old.ElementType(), next.ElementType())
	case old.IsMapType() && next.IsObjectType():
		for _, name := range slices.Sorted(maps.Keys(next.AttributeTypes())) {
			if !next.AttributeOptional(name) {
				return []narrowing{{reason: "now requires the attribute " + attribute(path, name), way: model.RequiresAttribute}}
			}
		}
	case old != cty.DynamicPseudoType && convert.GetConversion(old.WithoutOptionalAttributesDeep(), next) != nil:
		return nil
	}
	reason := fmt.Sprintf("takes `%s` instead of `%s`", model.ShortType(typeexpr.TypeString(next)), model.ShortType(typeexpr.TypeString(old)))
	if name := strings.TrimLeft(path, ".[*]"); name != "" {
		reason += " in `" + name + "`"
	} else if path != "" {
		reason += " as its elements"
	}
	simple := next.IsPrimitiveType() || next.IsCollectionType() && !next.ElementType().IsObjectType()
	return []narrowing{{reason, simple && old == cty.DynamicPseudoType, model.Retyped}}
}

func isSequence(t cty.Type) bool { return t.IsListType() || t.IsSetType() }

func attribute(path, name string) string { return "`" + strings.TrimLeft(path+"."+name, ".[*]") + "`" }

func objectNarrowings(path string, old, next cty.Type) []narrowing {
	var found []narrowing
	for _, name := range slices.Sorted(maps.Keys(next.AttributeTypes())) {
		if !next.AttributeOptional(name) && (!old.HasAttribute(name) || old.AttributeOptional(name)) {
			found = append(found, narrowing{reason: "now requires the attribute " + attribute(path, name), way: model.RequiresAttribute})
		} else if old.HasAttribute(name) {
			found = append(found, narrowings(path+"."+name, old.AttributeType(name), next.AttributeType(name))...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.AttributeTypes())) {
		if !next.HasAttribute(name) {
			found = append(found, narrowing{reason: "now ignores the attribute " + attribute(path, name), way: model.DropsAttribute})
		}
	}
	return found
}

// newlyRejected looks for a value that the old validations accepted and the new ones reject. Only such a witness is proof.
func newlyRejected(old, v *model.Variable, i *model.Interface) ([]narrowing, model.Site) {
	if !v.Validated {
		return nil, model.Site{}
	}
	samples := slices.Concat(old.Samples(), v.Samples())
	if !old.Default.IsNull() {
		samples = slices.Insert(samples, 0, old.Default)
	}
	for _, sample := range samples {
		now, condition := v.Validate(sample)
		if now != model.StatusAbsent || sample.IsNull() && (!old.Validated || !old.Nullable || !v.Nullable) {
			continue
		}
		if was, _ := old.Validate(sample); was != model.StatusFound {
			continue
		}
		// A first validation usually spells out what the provider would have rejected anyway.
		found := narrowing{reason: "has a validation that rejects values it accepted before", loose: !old.Validated && !sample.RawEquals(old.Default)}
		if sample.IsWhollyKnown() {
			if text := showValue(v, v.Name, sample, i); text != "" {
				found.reason = "has a validation that now rejects `" + text + "`"
			}
		}
		return []narrowing{found}, condition
	}
	return nil, model.Site{}
}
