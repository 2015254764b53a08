package change

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

const maxShownDefault = 80

// defaultChange compares what a caller who sets nothing gets, and then the defaults of optional attributes.
func defaultChange(old, v *model.Variable, i *model.Interface) (model.DefaultChange, bool) {
	name, from, to, differs := v.Name, cty.NilVal, cty.NilVal, false
	at := v.DefaultAt
	if !old.Required && !v.Required {
		name, from, to, differs = firstDifference(v.Name, converted(old.Default, v), converted(v.Default, v))
	}
	if !differs {
		at = v.TypeAt
		name, from, to, differs = optionalDifference(v.Name, old.Optionals, v.Optionals)
	}
	if !differs {
		return model.DefaultChange{}, false
	}
	change := model.DefaultChange{At: at, Name: name, From: showValue(old, name, from, i), To: showValue(v, name, to, i)}
	if change.From == "" || change.To == "" {
		change.From, change.To = "", ""
	}
	return change, true
}

func converted(value cty.Value, v *model.Variable) cty.Value {
	filled := value
	if v.Optionals != nil && !value.IsNull() {
		filled = v.Optionals.Apply(value)
	}
	if result, err := convert.Convert(filled, v.Type); err == nil {
		return result
	}
	return value
}

func firstDifference(name string, from, to cty.Value) (string, cty.Value, cty.Value, bool) {
	if !from.IsWhollyKnown() || !to.IsWhollyKnown() || reflect.DeepEqual(plain(from), plain(to)) {
		return name, from, to, false
	}
	if hasFields(from) && hasFields(to) {
		old, next := from.AsValueMap(), to.AsValueMap()
		for _, key := range slices.Sorted(maps.Keys(old)) {
			if value, kept := next[key]; kept {
				if inner, a, b, differs := firstDifference(name+"."+key, old[key], value); differs {
					return inner, a, b, true
				}
			}
		}
	}
	return name, from, to, true
}

func hasFields(v cty.Value) bool {
	return !v.IsNull() && (v.Type().IsObjectType() || v.Type().IsMapType())
}

func optionalDifference(name string, old, next *typeexpr.Defaults) (string, cty.Value, cty.Value, bool) {
	if old == nil || next == nil {
		return name, cty.NilVal, cty.NilVal, false
	}
	for _, key := range slices.Sorted(maps.Keys(old.DefaultValues)) {
		// An object's default grows with its type, and the attributes inside are compared below.
		if value, kept := next.DefaultValues[key]; kept && !value.Type().IsObjectType() {
			if inner, from, to, differs := firstDifference(name+"."+key, old.DefaultValues[key], value); differs {
				return inner, from, to, true
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(old.Children)) {
		inner := name
		if key != "" {
			inner += "." + key
		}
		if inner, from, to, differs := optionalDifference(inner, old.Children[key], next.Children[key]); differs {
			return inner, from, to, true
		}
	}
	return name, cty.NilVal, cty.NilVal, false
}

// A new digest of the same tag is a rebuild of an image, which is routine.
var digestBesideTag = regexp.MustCompile(`(:[\w.-]+@sha256:)[0-9a-f]{64}$`)

// plain drops a known value's type, its null attributes, which equal absent ones, and the digests beside its tags.
func plain(v cty.Value) any {
	switch {
	case v.IsNull():
		return nil
	case v.Type() == cty.String:
		return digestBesideTag.ReplaceAllString(v.AsString(), "$1…")
	case v.Type() == cty.Bool:
		return v.True()
	case v.Type() == cty.Number:
		number, _ := v.AsBigFloat().Float64()
		return number
	case hasFields(v):
		fields := map[string]any{}
		for key, field := range v.AsValueMap() {
			if !field.IsNull() {
				fields[key] = plain(field)
			}
		}
		return fields
	default:
		items := []any{}
		for _, item := range v.AsValueSlice() {
			items = append(items, plain(item))
		}
		return items
	}
}

// showValue returns "" for a value that is long or may hold a secret.
func showValue(v *model.Variable, name string, value cty.Value, i *model.Interface) string {
	data := plain(value)
	if _, isSwitch := data.(bool); data == nil {
		return "null"
	} else if !isSwitch && (v.Sensitive || holdsSecret(name, data, i) || !reflect.DeepEqual(secret.NewMasker().Conceal(name, data), data)) {
		return ""
	}
	text := diff.Show(data)
	if s, isText := data.(string); isText {
		text = strconv.Quote(s)
	}
	if len(text) > maxShownDefault {
		return ""
	}
	return text
}

func holdsSecret(name string, data any, i *model.Interface) bool {
	if secret.SensitiveName(name) {
		return true
	}
	node := model.Node{Value: data}
	for key, field := range node.Fields() {
		if holdsSecret(key, field.Value, i) {
			return true
		}
	}
	masked, _ := i.Mask(name, node.Text())
	return masked != node.Text() || secret.SensitiveName(node.Get("name").Text()) ||
		slices.ContainsFunc(node.Items(), func(item model.Node) bool {
			return secret.SensitiveName(item.Text()) || holdsSecret(name, item.Value, i)
		})
}
