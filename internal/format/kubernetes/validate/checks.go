package validate

import (
	"fmt"
	"math"
	"net"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/planreview/planreview/internal/model"
)

// check says what is wrong with a value, as a clause that follows its field's name, or "".
type check func(model.Node) string

// rules are what the API server asks of one Go type, beyond its shape. Each list of fields is separated by spaces.
type rules struct {
	required string
	// one are fields of which exactly one is set, and atMostOne those of which none need be.
	one, atMostOne string
	// fields hold for a value, or for each element of a list, or for each value of a map. A name that ends in # is for a map's keys.
	fields map[string]check
	// unique maps a list to the fields that no two of its elements share, if they have the first.
	unique map[string]string
	// together checks several fields, and returns the dotted path of the one to blame with a sentence.
	together func(model.Node) (field, cause string)
}

// applyRules walks an object that has the right shape.
func (v *validator) applyRules(n model.Node, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case !n.Exists() || Undecided(n):
	case t.Kind() == reflect.Slice:
		for _, item := range n.Items() {
			v.applyRules(item, t.Elem())
		}
	case t.Kind() == reflect.Struct:
		v.applyOwn(n, t)
		fields := fieldsOf(t)
		for name, value := range n.Fields() {
			if fields[name] != nil && name != "status" && len(v.faults) == 0 {
				v.applyRules(value, fields[name])
			}
		}
	}
}

func (v *validator) applyOwn(n model.Node, t reflect.Type) {
	for _, inlined := range layoutOf(t).inlined {
		v.applyOwn(n, inlined)
	}
	r := tables()[layoutOf(t).name]
	if fields, _ := n.Value.(map[string]any); r == nil || fields["$patch"] != nil || len(v.faults) > 0 {
		return
	}
	for name := range strings.FieldsSeq(r.required) {
		if isUnset(n.Get(name)) {
			v.omits(n.Get(name), fmt.Sprintf("`%s` is required in %s, and is not set.", name, t.Name()), "Set it, or check the indentation around it.")
		}
	}
	v.checkOneOf(n, t.Name(), strings.Fields(r.one+" "+r.atMostOne)...)
	if one := strings.Fields(r.one); len(one) > 0 && !slices.ContainsFunc(one, func(name string) bool { return n.Get(name).Exists() }) {
		v.omits(n, fmt.Sprintf("`%s` needs one of `%s`.", n.FieldName(), strings.Join(one, "`, `")), "Set one, or check the indentation below it.")
	}
	for name, field := range n.Fields() {
		v.checkEach(field, r.fields[name])
		if c := r.fields[name+"#"]; c != nil {
			for key, value := range field.Fields() {
				v.checkValue(model.Node{At: value.At, Value: key}, "A key of `"+name+"`", c)
			}
		}
		if keys := r.unique[name]; keys != "" {
			v.checkDistinct(field, strings.Fields(keys))
		}
	}
	if r.together != nil && len(v.faults) == 0 && !holdsUndecided(n) {
		field, cause := r.together(n)
		if blamed := n.Get(strings.Split(field, ".")...); cause != "" && blamed.Exists() {
			v.reject(blamed, cause, "")
		} else if cause != "" {
			v.omits(blamed, cause, "")
		}
	}
}

func isUnset(n model.Node) bool {
	list, isList := n.Value.([]any)
	return !n.Exists() || n.Value == "" || isList && len(list) == 0
}

// holdsUndecided looks at a value's own fields.
func holdsUndecided(n model.Node) bool {
	fields, _ := n.Value.(map[string]any)
	for _, value := range fields {
		if Undecided(model.Node{Value: value}) {
			return true
		}
	}
	return false
}

func (v *validator) checkEach(n model.Node, c check) {
	if c == nil {
		return
	}
	values := n.Items()
	for _, value := range n.Fields() {
		values = append(values, value)
	}
	for _, value := range append(values, n) {
		v.checkValue(value, "`"+value.FieldName()+"`", c)
	}
}

func (v *validator) checkValue(n model.Node, subject string, c check) {
	if text := n.Text(); text != "" && !Undecided(n) {
		if problem := c(n); problem != "" && !placeholder.MatchString(text) {
			v.reject(n, subject+" "+problem+".", "")
		}
	}
}

// IsPlaceholder reports whether a text is there to be replaced.
func IsPlaceholder(text string) bool { return placeholder.MatchString(text) }

// placeholder is for values that a script replaces, where capitals alone may be right.
var placeholder = regexp.MustCompile(`^[A-Z][A-Z0-9]{2,}(_[A-Z0-9]+)+$|^[A-Z]{5,}$|[<>{}«]|\$[A-Z]|(?i)^(changeme|replace[-_]?me|placeholder|todo)$`)

func (v *validator) checkDistinct(list model.Node, keys []string) {
	seen := map[string]model.Node{}
	for _, item := range list.Items() {
		if !item.Get(keys[0]).Exists() || isZero(item.Get(keys[0])) {
			continue
		}
		id := ""
		for _, key := range keys {
			id += item.Get(key).Text() + "/"
		}
		if earlier, repeated := seen[id]; repeated && !model.IsUnknown(id) {
			v.reject(item, fmt.Sprintf("`%s` has the same entry twice.", list.FieldName()), "Remove one of them.", earlier)
		}
		seen[id] = item
	}
}

// named makes a check of one of Kubernetes' own, whose words never quote the value.
func named(what string, problems func(string) []string) check {
	return func(n model.Node) string {
		if found := problems(n.Text()); len(found) > 0 {
			rule, _, _ := strings.Cut(found[0], " (e.g.")
			return "is not a valid " + what + ": " + rule
		}
		return ""
	}
}

func holds(ok func(string) bool, problem string) check {
	return func(n model.Node) string {
		if ok(n.Text()) {
			return ""
		}
		return problem
	}
}

func between(low, high int) check {
	return func(n model.Node) string {
		switch number, ok := n.Int(); {
		case !ok || number >= low && number <= high:
			return ""
		case high == math.MaxInt32:
			return fmt.Sprintf("is `%d`, but must be at least %d", number, low)
		default:
			return fmt.Sprintf("is `%d`, but must be from %d to %d", number, low, high)
		}
	}
}

func oneOf(values string) check {
	return holds(func(text string) bool { return slices.Contains(strings.Fields(values), text) }, "must be one of `"+strings.ReplaceAll(values, " ", "`, `")+"`")
}

func either(forNumber, forText check) check {
	return func(n model.Node) string {
		if _, isText := n.Value.(string); isText {
			return forText(n)
		}
		return forNumber(n)
	}
}

// share is a count of pods, or a percentage up to some limit.
func share(most int) check {
	return either(natural, holds(func(text string) bool {
		percent, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
		return err == nil && strings.HasSuffix(text, "%") && percent >= 0 && percent <= most
	}, "must be a number without quotes, or a percentage"))
}

func quantity(least int) check {
	return holds(func(text string) bool {
		q, err := resource.ParseQuantity(text)
		return err != nil || q.Sign() >= least
	}, []string{"cannot be negative", "must be above 0"}[least])
}

var (
	natural, positive = between(0, math.MaxInt32), between(1, math.MaxInt32)
	// A port of 0 is one that is left to be filled in.
	port, optionalPort, mode = between(1, 65535), between(0, 65535), between(0, 0o777)

	label, subdomain   = named("name", validation.IsDNS1123Label), named("name", validation.IsDNS1123Subdomain)
	labelKey, labelled = named("key", validation.IsQualifiedName), named("label value", validation.IsValidLabelValue)
	dataKey            = named("key", validation.IsConfigMapKey)
	portName           = named("port name", validation.IsValidPortName)
	portOrName         = either(port, portName)
	header             = named("header name", validation.IsHTTPHeaderName)
	wildHost           = named("host", func(text string) []string { return validation.IsDNS1123Subdomain(strings.TrimPrefix(text, "*.")) })
	annotationKey      = named("key", func(text string) []string { return validation.IsQualifiedName(strings.ToLower(text)) })

	address = holds(func(text string) bool { return net.ParseIP(text) != nil }, "is not an IP address")
	cidr    = holds(func(text string) bool {
		_, _, err := net.ParseCIDR(strings.TrimSpace(text))
		return err == nil
	}, "is not a range of addresses")
	noClimb = holds(func(text string) bool { return !slices.Contains(strings.Split(text, "/"), "..") }, "cannot contain `..`")
	inside  = holds(func(text string) bool { return text[0] != '/' && !slices.Contains(strings.Split(text, "/"), "..") }, "must be a relative path without `..`")
	segment = holds(func(text string) bool { return !strings.ContainsAny(text, "/%") && text != "." && text != ".." }, "cannot contain `/` or `%`")

	resourceName = holds(func(text string) bool {
		return slices.Contains([]string{"cpu", "memory", "ephemeral-storage"}, text) || strings.HasPrefix(text, "hugepages-") || strings.Contains(text, "/") && len(validation.IsQualifiedName(text)) == 0
	}, "must be `cpu`, `memory`, `ephemeral-storage`, or a name with a domain")
	podField = holds(regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)|spec\.(nodeName|serviceAccountName|host)|status\.(host|pod)IPs?)$`).MatchString,
		"is not a field that a pod can read of itself")
	containerResource = holds(regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$`).MatchString, "is not a limit or a request, such as `limits.cpu`")
)
