package verify

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind says where the API serves a kind of object. Knowing this saves discovery, which is slow and can be forbidden.
type kind struct {
	name, group, resource string
	// versions are tried in turn. They are separated by spaces, so that a kind can be a map's key.
	versions string
	short    string
}

const gatewayGroup = "gateway.networking.k8s.io"

var (
	serviceKind    = kind{"Service", "", "services", "v1", "svc"}
	sliceKind      = kind{"EndpointSlice", "discovery.k8s.io", "endpointslices", "v1", ""}
	gatewayKind    = kind{"Gateway", gatewayGroup, "gateways", "v1 v1beta1", "gtw"}
	autoscalerKind = kind{"HorizontalPodAutoscaler", "autoscaling", "horizontalpodautoscalers", "v2 v1", ""}

	kinds = []kind{
		serviceKind,
		{"Ingress", "networking.k8s.io", "ingresses", "v1", "ing"},
		gatewayKind,
		{"HTTPRoute", gatewayGroup, "httproutes", "v1 v1beta1", ""},
		{"GRPCRoute", gatewayGroup, "grpcroutes", "v1 v1alpha2", ""},
		{"TLSRoute", gatewayGroup, "tlsroutes", "v1 v1alpha3 v1alpha2", ""},
		{"TCPRoute", gatewayGroup, "tcproutes", "v1 v1alpha2", ""},
		{"UDPRoute", gatewayGroup, "udproutes", "v1 v1alpha2", ""},
		{"Deployment", "apps", "deployments", "v1", "deploy"},
		{"StatefulSet", "apps", "statefulsets", "v1", "sts"},
		{"DaemonSet", "apps", "daemonsets", "v1", "ds"},
		{"Job", "batch", "jobs", "v1", ""},
		{"CronJob", "batch", "cronjobs", "v1", "cj"},
		{"Pod", "", "pods", "v1", "po"},
		{"Rollout", "argoproj.io", "rollouts", "v1alpha1", "ro"},
		{"ExternalSecret", "external-secrets.io", "externalsecrets", "v1 v1beta1", "es"},
	}
)

// kindNamed finds a kind by any name that kubectl takes for it.
func kindNamed(name string) (kind, bool) {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	i := slices.IndexFunc(kinds, func(k kind) bool {
		return name != "" && slices.Contains([]string{strings.ToLower(k.name), k.resource, k.short}, name) && (!qualified || group == k.group)
	})
	return kinds[max(i, 0)], i >= 0
}

// kindOf returns the kind of a manifest, and whether it is one of those listed. Any other's resource is a guess.
func kindOf(apiVersion, name string) (kind, bool) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, name)
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name && k.group == gvk.Group }); i >= 0 {
		return kinds[i], true
	}
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	return kind{name: name, group: gvk.Group, resource: plural.Resource, versions: gvk.Version}, false
}

func (k kind) isRoute() bool { return k.group == gatewayGroup && strings.HasSuffix(k.name, "Route") }
