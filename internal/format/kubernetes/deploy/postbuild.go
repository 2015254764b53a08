package deploy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
	"github.com/planreview/planreview/internal/yamldoc"
)

const (
	// maxSubstituted bounds the bytes that variables put into one target, since each deployer can multiply those of its parent.
	maxSubstituted = 16 << 20
	// maxNested bounds the variables inside one expression, whose parser is recursive.
	maxNested = 32
)

// Variables are what a Flux Kustomization substitutes.
type Variables struct {
	// Values holds an absent node for a variable whose value is not known.
	Values map[string]model.Node
	// Open is set when something out of sight may set further ones.
	Open bool
}

// Apply reports whether Flux substitutes at all, which it does not without a variable.
func (v Variables) Apply() bool { return v.Open || len(v.Values) > 0 }

// Lookup returns a variable's value, or why it has none.
func (v Variables) Lookup(name string) (string, model.Status) {
	value, isSet := v.Values[name]
	switch {
	case value.Exists():
		return strings.ReplaceAll(value.Text(), "\n", ""), model.StatusFound
	case isSet || v.Open || !v.Apply():
		return "", model.StatusUnknown
	default:
		return "", model.StatusAbsent
	}
}

// revised is the Origins of a copy of an object in which some values come from elsewhere.
type revised struct {
	original *model.Object
	values   []revision
	// located holds the lines of each path that was asked for, since variables made of variables would multiply the work.
	located sync.Map
}

type revision struct {
	path model.Path
	from model.Site
}

func (r *revised) Locate(path model.Path) []source.Range {
	key := strings.Join(path, "\x00")
	if known, ok := r.located.Load(key); ok {
		lines, _ := known.([]source.Range)
		return slices.Clone(lines)
	}
	var exact, within []source.Range
	for _, v := range r.values {
		if path.HasPrefix(v.path...) {
			exact = append(exact, v.from.Locate()...)
		} else if len(path) > 0 && v.path.HasPrefix(path...) {
			within = append(within, v.from.Locate()...)
		}
	}
	seen := map[source.Range]bool{}
	lines := slices.DeleteFunc(slices.Concat(exact, model.Site{Object: r.original, Path: path}.Locate(), within), func(line source.Range) bool {
		isRepeat := seen[line]
		seen[line] = true
		return isRepeat
	})
	r.located.Store(key, lines)
	return slices.Clone(lines)
}

// revise returns a copy of an object that is free to change. The original stays as its own origins know it.
func revise(o *model.Object) (*model.Object, *revised) {
	c, origins := new(*o), &revised{original: o}
	c.Body, c.At, c.Origins = runtime.DeepCopyJSON(o.Body), model.Site{Object: c}, origins
	return c, origins
}

// Stamp gives every object a namespace, if one is given, and the labels and annotations of metadata.
func Stamp(objects []*model.Object, namespace, metadata model.Node, isNamespaced func(*model.Object) bool) {
	for i, original := range objects {
		moves := namespace.Exists() && isNamespaced(original)
		if _, isWhole := original.Body["metadata"].(map[string]any); !isWhole || !moves && !metadata.Exists() {
			continue
		}
		o, origins := revise(original)
		own, _ := o.Body["metadata"].(map[string]any)
		if objects[i] = o; moves {
			own["namespace"], o.Namespace = namespace.Text(), namespace.Text()
			origins.values = append(origins.values, revision{model.Path{"metadata", "namespace"}, namespace.At})
		}
		for _, field := range []string{"labels", "annotations"} {
			for key, value := range metadata.Get(field).Fields() {
				pairs, _ := own[field].(map[string]any)
				if pairs == nil {
					pairs = map[string]any{}
				}
				own[field], pairs[key] = pairs, value.Text()
				origins.values = append(origins.values, revision{model.Path{"metadata", field, key}, value.At})
			}
		}
	}
}

// Substitute fills in Flux's variables, and leaves as they are written those that are not known.
// It gives the target the uses that have no default, and returns the names of all that were asked for.
func Substitute(t *model.Target, objects []*model.Object, variables Variables) (asked []string) {
	written := 0
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	for i, original := range objects {
		// Schemas are large, and shared between builds.
		if original.Kind == "CustomResourceDefinition" || original.Get("metadata", "annotations", optOut).Text() == "disabled" ||
			original.Get("metadata", "labels", optOut).Text() == "disabled" || !hasDollar(original.Body) {
			continue
		}
		s := substitution{Variables: variables, written: written}
		s.object, s.origins = revise(original)
		o := s.object
		s.value(o.Body, nil)
		shell := sync.OnceValue(func() map[string]bool { return shellNames(original) })
		if name := o.Get("metadata", "name").Text(); strings.Contains(o.Name, "$") && name != "" {
			o.Name = model.WithoutHash(name)
		}
		if strings.Contains(o.Namespace, "$") {
			o.Namespace = o.Get("metadata", "namespace").Text()
		}
		for j := range s.uses {
			s.uses[j].From = o.Subject()
			if _, isSet := variables.Values[s.uses[j].Name]; variables.Open && !isSet {
				s.uses[j].ForProcess = shell()[s.uses[j].Name]
			}
		}
		objects[i], t.GitOps.Substitutions, asked = o, append(t.GitOps.Substitutions, s.uses...), append(asked, s.asked...)
		written = s.written
	}
	if written > maxSubstituted {
		t.Skip(model.Limit, model.AnyObject, "Flux's variables nest more than %d deep, or expand to more than %d MB", maxNested, maxSubstituted>>20)
	}
	return asked
}

func hasDollar(value any) bool {
	switch v := value.(type) {
	case string:
		return strings.Contains(v, "${") || strings.Contains(v, "$$")
	case []any:
		return slices.ContainsFunc(v, hasDollar)
	case map[string]any:
		for key, field := range v {
			if hasDollar(key) || hasDollar(field) {
				return true
			}
		}
	}
	return false
}

type substitution struct {
	Variables
	object  *model.Object
	origins *revised
	uses    []model.Substitution
	asked   []string
	// written counts towards maxSubstituted, past which no expression is worked out.
	written int
}

func (s *substitution) value(value any, path model.Path) any {
	switch v := value.(type) {
	case string:
		if hasDollar(v) {
			return retype(v, s.text(v, path))
		}
	case []any:
		for i, item := range v {
			v[i] = s.value(item, model.Site{Path: path}.Index(i).Path)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			field, name := v[key], key
			if hasDollar(key) {
				delete(v, key)
				name = s.text(key, path)
			}
			v[name] = s.value(field, append(slices.Clip(path), name))
		}
	}
	return value
}

// retype reads a result as Flux does: it substitutes in YAML from which kustomize has dropped all needless quotes.
func retype(before, after string) any {
	if before == after || strings.Contains(after, "${") {
		return after
	}
	if written, err := yaml.Marshal(before); err != nil || strings.ContainsRune(`"'|>`, rune(written[0])) {
		return after
	}
	docs, fault := yamldoc.Parse([]byte("value: " + after))
	if fault != nil || len(docs) != 1 {
		return after
	}
	return model.Node{Value: docs[0].AsKubectl()}.Get("value").Value
}

var (
	hasDefault  = regexp.MustCompile(`^\$\{\w+:?[-=+?]`)
	replacesAll = regexp.MustCompile(`\$\{\w+//`)
)

// text substitutes one expression at a time, so that those which are not known can stay.
func (s *substitution) text(text string, path model.Path) string {
	var b strings.Builder
	for len(text) > 0 {
		end := 1
		switch {
		case strings.HasPrefix(text, "$$"):
			if end = 2; !s.Apply() {
				b.WriteByte('$')
			}
			b.WriteByte('$')
		case strings.HasPrefix(text, "${"):
			for depth := 0; end < len(text) && (end == 1 || depth > 0); end++ {
				if text[end] == '{' && text[end-1] == '$' {
					depth++
				} else if text[end] == '}' {
					depth--
				}
			}
			b.WriteString(s.expression(text[:end], path))
		default:
			b.WriteByte(text[0])
		}
		text = text[end:]
	}
	return b.String()
}

func (s *substitution) expression(expression string, path model.Path) string {
	if strings.Count(expression, "${") > maxNested {
		s.written = maxSubstituted + 1
	}
	if s.written > maxSubstituted {
		return expression
	}
	at, isKnown := model.Site{Object: s.object, Path: path}, true
	multiplies, most := replacesAll.MatchString(expression), len(expression)
	result, err := envsubst.Eval(expression, func(name string) (string, bool) {
		value, status := s.Lookup(name)
		if multiplies {
			most = min(most*max(len(value), 1), maxSubstituted+1)
		}
		if s.written += max(len(value), most); s.written > maxSubstituted {
			value, isKnown = "", false
		}
		if isKnown, s.asked = isKnown && status != model.StatusUnknown, append(s.asked, name); status == model.StatusFound {
			s.origins.values = append(s.origins.values, revision{path, s.Values[name].At})
		}
		if use := (model.Substitution{At: at, Name: name, Status: status}); !hasDefault.MatchString(expression) {
			if status == model.StatusAbsent {
				use.Nearest = suggest.Misspelling(name, slices.Sorted(maps.Keys(s.Values)))
			}
			s.uses = append(s.uses, use)
		}
		return value, true
	})
	if err != nil && s.Apply() {
		s.uses = append(s.uses, model.Substitution{At: at, Status: model.StatusAbsent})
	}
	if err != nil || !isKnown {
		return expression
	}
	return result
}

// Agree reports whether two sets of variables say the same of some names, and of those that neither has.
func (v Variables) Agree(other Variables, names ...string) bool {
	return v.Open == other.Open && !slices.ContainsFunc(names, func(name string) bool {
		a, statusA := v.Lookup(name)
		b, statusB := other.Lookup(name)
		return a != b || statusA != statusB
	})
}
