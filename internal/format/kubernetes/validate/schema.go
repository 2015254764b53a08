package validate

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

var (
	// People write PORT or DISK_SIZE where the reader, or sed, is to put a number.
	shoutedPlaceholder = regexp.MustCompile(`^[A-Z]{3,}[A-Z_]*$`)
	// kustomize quotes these, and what applies its output may still take them for booleans.
	oldBooleans = []string{"yes", "no", "on", "off", "y", "n"}
)

// choices holds the values of the enumerations that have not grown in years, by their Go types.
var choices = map[string][]string{
	"ServiceType": {"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"}, "Protocol": {"TCP", "UDP", "SCTP"},
	"ServiceExternalTrafficPolicy": {"Cluster", "Local"}, "PullPolicy": {"Always", "IfNotPresent", "Never"}, "URIScheme": {"HTTP", "HTTPS"},
	"PathType": {"Exact", "Prefix", "ImplementationSpecific"}, "PolicyType": {"Ingress", "Egress"}, "ConcurrencyPolicy": {"Allow", "Forbid", "Replace"},
	"DeploymentStrategyType": {"Recreate", "RollingUpdate"}, "DNSPolicy": {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"},
	"PersistentVolumeAccessMode": {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"},
	"TaintEffect":                {"NoSchedule", "PreferNoSchedule", "NoExecute"}, "LabelSelectorOperator": {"In", "NotIn", "Exists", "DoesNotExist"},
}

// checkSchema holds an object to Kubernetes' own Go types. Of a custom resource, only the metadata is known.
// It returns the type of a built-in kind, and nil for any other.
func (v *validator) checkSchema() reflect.Type {
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(v.object.APIVersion, v.object.Kind))
	if err != nil {
		v.checkKind()
		if !v.isRecord() {
			v.conform(v.object.Get("metadata"), reflect.TypeFor[meta.ObjectMeta](), nil)
		}
		return nil
	}
	v.conform(v.object.Root(), reflect.TypeOf(typed), nil)
	return reflect.TypeOf(typed)
}

var domain = regexp.MustCompile(`\.([a-z]{2,3}|cloud|tech)$`)

// isRecord reports whether a loose document only borrows the look of an object. A real API group is a domain.
func (v *validator) isRecord() bool { return v.loose && !domain.MatchString(v.object.Group()) }

var commonKinds = sync.OnceValue(func() map[schema.GroupVersion][]string {
	kinds := map[schema.GroupVersion][]string{}
	for _, home := range manifest.CommonVersions {
		kinds[home] = slices.Sorted(maps.Keys(scheme.Scheme.KnownTypes(home)))
	}
	return kinds
})

// checkKind finds a common built-in kind that is misspelt, or stands under another API version.
func (v *validator) checkKind() {
	version, err := schema.ParseGroupVersion(v.object.APIVersion)
	if err != nil || version.Group == "extensions" {
		return
	}
	registered := scheme.Scheme.IsVersionRegistered(version)
	for _, home := range manifest.CommonVersions {
		kinds := commonKinds()[home]
		i := slices.IndexFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, v.object.Kind) })
		at, meant := v.object.Get("kind"), ""
		switch {
		case i >= 0 && registered && !retired.MatchString(version.Version):
			meant = kinds[i]
		case i >= 0 && isSlipOf(v.object.APIVersion, home.String()):
			at, meant = v.object.Get("apiVersion"), kinds[i]
		case version == home:
			meant = suggest.Misspelling(v.object.Kind, kinds)
		}
		if meant != "" && len(v.faults) == 0 {
			v.reject(at, fmt.Sprintf("`%s` has no kind `%s`.", v.object.APIVersion, v.object.Kind),
				fmt.Sprintf("Write `apiVersion: %s` and `kind: %s`.", home, meant), v.object.Get("apiVersion"))
		}
	}
}

// isSlipOf leaves alone another version of the same group, which a newer cluster may serve.
func isSlipOf(written, meant string) bool {
	return strings.EqualFold(written, meant) || path.Dir(written) != path.Dir(meant) && suggest.Misspelling(written, []string{meant}) != ""
}

func (v *validator) conform(n model.Node, t, parent reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !n.Exists() || Undecided(n) || t.Kind() != reflect.String && n.Text() != "" && shoutedPlaceholder.MatchString(n.Text()) {
		return
	}
	_, isMap := n.Value.(map[string]any)
	_, isList := n.Value.([]any)
	switch kind := t.Kind(); {
	case layoutOf(t).decodesItself:
		if data, err := json.Marshal(n.Value); err == nil && json.Unmarshal(data, reflect.New(t).Interface()) != nil {
			v.reject(n, fmt.Sprintf("`%s` is not a valid %s.", n.FieldName(), strings.ToLower(t.Name())), "Quantities are written like `500m`, `256Mi` or `2Gi`.")
		}
	case kind == reflect.Struct && isMap:
		v.conformFields(n, t, parent)
	case kind == reflect.Map && isMap:
		for _, value := range n.Fields() {
			v.conform(value, t.Elem(), nil)
		}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		if _, err := base64.StdEncoding.DecodeString(n.Text()); err != nil {
			v.reject(n, fmt.Sprintf("`%s` is not base64.", n.FieldName()), "Encode it, or move it to `stringData`.")
		}
	case kind == reflect.Slice && isList:
		for _, item := range n.Items() {
			v.conform(item, t.Elem(), parent)
		}
	case kind == reflect.String && choices[t.Name()] != nil && n.Text() != "" && !slices.Contains(choices[t.Name()], n.Text()):
		v.reject(n, fmt.Sprintf("`%s` must be one of `%s`.", n.FieldName(), strings.Join(choices[t.Name()], "`, `")), "Write one of those, with the same capitals.")
	default:
		v.conformScalar(n, kind)
	}
}

func (v *validator) conformFields(n model.Node, t, parent reflect.Type) {
	fields := fieldsOf(t)
	for name, value := range n.Fields() {
		// SOPS removes its own block, and a tool that reads the object first may read more.
		if fields[name] != nil {
			v.conform(value, fields[name], t)
		} else if (name != "sops" || len(n.At.Path) > 0) && !model.IsUnknown(name) && !strings.HasPrefix(name, "$") && value.Exists() {
			v.reject(value, fmt.Sprintf("`%s` is not a field of %s.", name, t.Name()), placeFor(name, n, t, parent))
			v.faults[len(v.faults)-1].Code = model.UnknownField
		}
	}
}

// placeFor guesses where an unknown field belongs: under a sibling, in the parent, or here with another spelling.
func placeFor(name string, n model.Node, t, parent reflect.Type) string {
	fields := fieldsOf(t)
	if twin := suggest.Misspelling(name, slices.Collect(maps.Keys(fields))); twin != "" {
		return fmt.Sprintf("Did you mean `%s`?", twin)
	}
	written, _ := n.Value.(map[string]any)
	for _, sibling := range slices.Sorted(maps.Keys(written)) {
		if fieldsOf(fields[sibling])[name] != nil {
			return fmt.Sprintf("Indent it under `%s`.", sibling)
		}
	}
	if fieldsOf(parent)[name] != nil {
		return "It belongs one level up."
	}
	return ""
}

func (v *validator) conformScalar(n model.Node, kind reflect.Kind) {
	text, isText := n.Value.(string)
	_, isBool := n.Value.(bool)
	_, isWhole := n.Int()
	want, fix := "", ""
	switch kind {
	case reflect.String:
		if !isText {
			want, fix = "a string", "Put it in quotes."
		}
	case reflect.Bool:
		if !isBool && !slices.Contains(oldBooleans, strings.ToLower(text)) {
			want, fix = "true or false", "Write it without quotes."
		}
	case reflect.Int32, reflect.Int64:
		if isText || !isWhole {
			want, fix = "a whole number", "Write it without quotes."
		}
	case reflect.Slice:
		want, fix = "a list", "Start each item with a dash."
	case reflect.Struct, reflect.Map:
		want, fix = "a map", "Check the dashes and the indentation."
	default:
	}
	if want != "" {
		v.reject(n, fmt.Sprintf("`%s` must be %s.", n.FieldName(), want), fix)
	}
}

// Undecided reports whether something replaces a value before the API server sees it.
func Undecided(n model.Node) bool {
	text := n.Text()
	return model.IsUnknown(text) || strings.HasPrefix(text, "ENC[") || strings.HasPrefix(text, "$") ||
		strings.HasPrefix(text, "<") || strings.HasPrefix(text, "__") || strings.HasPrefix(text, "%") || strings.HasPrefix(text, "@")
}
