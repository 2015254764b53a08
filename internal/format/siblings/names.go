package siblings

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/model"
)

// named is one kind of thing that files define and refer to by name.
type named struct {
	kind string
	// defines returns the name that a value gives to one, or "".
	defines func(value) string
	// uses returns the names by which a value refers to one.
	uses func(value) []string
	// twins says how like a known name an unknown one must be to be taken for a slip.
	twins likeness
	// marks are texts of which a file holds one if it defines or uses such a name. They narrow the search for twins.
	marks []string
}

type likeness uint8

const (
	// none is for names of which too many are defined elsewhere.
	none likeness = iota
	// reordered names have the same words.
	reordered
	// near ones differ by a letter or a word.
	near
)

// The kinds that something treats in its own way.
const (
	label          = "label"
	service        = "Service"
	serviceAccount = "ServiceAccount"
)

var kinds = sync.OnceValue(func() []named {
	return []named{
		{"StorageClass", object("StorageClass"), field("storageClassName", "storageClass", "storage_class_name"), near, []string{"torageClass", "storage_class"}},
		{"IngressClass", object("IngressClass"), field("ingressClassName", "ingressClass", "ingress_class_name", "kubernetes.io/ingress.class", "ingress className"), near, []string{"ngressClass", "ingress_class", "ingress.class", "className"}},
		{"GatewayClass", object("GatewayClass"), field("gatewayClassName"), near, []string{"atewayClass"}},
		{"PriorityClass", object("PriorityClass"), field("priorityClassName", "priority_class_name"), near, []string{"riorityClass", "priority_class"}},
		{"issuer", object("ClusterIssuer", "Issuer"), field("issuerRef name", "cert-manager.io/cluster-issuer", "cert-manager.io/issuer"), near, []string{"ssuer"}},
		{"secret store", object("ClusterSecretStore", "SecretStore"), field("secretStoreRef name"), near, []string{"ecretStore"}},
		{"AppProject", object("AppProject"), func(v value) []string { return textIf(isProject(v), v.text) }, near, []string{"argoproj.io"}},
		{label, labelKey, selectedKey, near, []string{"abels", "matchExpressions", "nodeSelector"}},
		{"Nomad service", nomadService, within(`\b(?:service|nomadService|connect) +"(?:[\w-]+\.)?([\w-]+)["|@]`, `([\w-]+)\.service\.(?:[\w-]+\.)?consul\b`, `(?:://|@)([\w-]+)\.(?:\{\{|«)`), reordered, []string{"service"}},
		{"host", routedHost, within(`://(?:[^/@\s]*@)?([\w-]+(?:\.[\w-]+)+)(?:[:/"'\s]|$)`), none, nil},
		{service, object(service), within(`([\w-]+)\.[\w-]+\.svc\b`), none, nil},
		{serviceAccount, object(serviceAccount), within(`system:serviceaccount:[^:\s]+:([\w.-]+)(?:["'\s]|$)`, `\.svc\.id\.goog\[[^/\s]+/([\w.-]+)\]`), none, nil},
		{"pod label", podLabel, selectedPods, none, nil},
		{"IAM role", argument("aws_iam_role", "name"), within(`arn:aws[\w-]*:iam::[^:\s]*:role/(?:[\w.-]+/)*([\w+=,.@-]+)(?:["'\s]|$)`), none, nil},
		{"bucket", argument("aws_s3_bucket", "bucket", "google_storage_bucket", "name"), within(`(?:\b(?:s3|gs)://|arn:aws[\w-]*:s3:::)([\w.-]+)(?:[/"'\s]|$)`), none, nil},
	}
})

func textIf(is bool, text string) []string {
	if !is || model.IsUnknown(text) {
		return nil
	}
	return []string{text}
}

func object(objectKinds ...string) func(value) string {
	return func(v value) string {
		if len(v.path) == 2 && v.under("metadata", "name") && slices.Contains(objectKinds, v.kind) {
			return v.text
		}
		return ""
	}
}

// argument takes pairs of a resource type and the argument that names it.
func argument(pairs ...string) func(value) string {
	return func(v value) string {
		for pair := range slices.Chunk(pairs, 2) {
			if v.kind == pair[0] && len(v.path) == 1 && v.path[0] == pair[1] {
				return v.text
			}
		}
		return ""
	}
}

// field takes the ends of places, with spaces between their steps.
func field(ends ...string) func(value) []string {
	return func(v value) []string {
		return textIf(slices.ContainsFunc(ends, func(end string) bool {
			above, found := strings.CutSuffix(v.place, end)
			return found && strings.HasSuffix(above, " ")
		}), v.text)
	}
}

// within takes patterns whose one group is the name. They are compiled when a text first may hold an address or a lookup.
func within(patterns ...string) func(value) []string {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) })
	return func(v value) (names []string) {
		if !strings.ContainsAny(v.text, `:"@`) && !strings.Contains(v.text, ".s") {
			return nil
		}
		for _, match := range compiled().FindAllStringSubmatch(v.text, -1) {
			names = append(names, strings.Join(match[1:], ""))
		}
		return names
	}
}

func isProject(v value) bool {
	return strings.HasPrefix(v.kind, "Application") && v.under("spec", "project")
}

func nomadService(v value) string {
	if v.kind == "job" && v.under("service", "name") {
		return v.text
	}
	return ""
}

func routedHost(v value) string {
	if v.under("rules", "host") || v.under("hostnames") || v.kind == "Route" && v.under("spec", "host") ||
		slices.Contains(v.path, "ingress") && (v.under("hosts", "host") || v.under("hosts") && !v.under("tls", "hosts")) {
		return v.text
	}
	return ""
}

func labelKey(v value) string {
	if above := strings.ToLower(v.field(1)); above == "pairs" || strings.HasSuffix(above, "labels") && above != "matchlabels" {
		return v.field(0)
	}
	return ""
}

// selectedKey leaves out the keys that Kubernetes and most charts set by themselves.
func selectedKey(v value) []string {
	key := v.field(0)
	switch {
	case v.under("matchExpressions", "key"):
		key = v.text
	case v.field(1) != "matchLabels" && v.field(1) != "nodeSelector":
		return nil
	}
	isCommon := strings.Contains(key, "kubernetes.io/") || strings.Contains(key, "k8s.io/") ||
		slices.Contains([]string{"app", "k8s-app", "name", "component", "release", "role", "tier", "instance", "version", "control-plane"}, key)
	return textIf(!isCommon, key)
}

// mayDefine reports whether a value asks a chart or a provider for a class, an issuer, a store or a project of some name.
func mayDefine(v value, name string) bool {
	if v.text != name || v.field(0) != "name" || strings.HasSuffix(v.field(1), "Ref") {
		return false
	}
	place := strings.ToLower(v.place)
	return slices.ContainsFunc([]string{"class", "issuer", "store", "project"}, func(word string) bool { return strings.Contains(place, word) })
}

func podLabel(v value) string {
	if v.field(1) == "labels" && v.field(3) == "template" || slices.Contains([]string{"podLabels", "commonLabels", "pairs"}, v.field(1)) {
		return v.field(0) + "=" + v.text
	}
	return ""
}

// selectedPods leaves out a workload's own selector, which the API server checks.
func selectedPods(v value) []string {
	selects := slices.Contains([]string{"podSelector", "labelSelector", "endpointSelector", "fromEndpoints", "toEndpoints"}, v.field(2)) ||
		v.field(2) == "selector" && slices.Contains([]string{"PodDisruptionBudget", "PodMonitor", "AuthorizationPolicy", "PeerAuthentication"}, v.kind)
	return textIf(selects && v.field(1) == "matchLabels" || v.kind == service && v.field(1) == "selector", v.field(0)+"="+v.text)
}
