package verify

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/planreview/planreview/internal/model"
)

// This file holds what is known of single fields: who rewrites them, and how the API server stores them.

// rewritten matches the fields that an installer or a controller sets, whatever the manifest says.
// A chart's checksums and stamps depend on values that only its installer has.
var rewritten = regexp.MustCompile(`(?i:checksum|hash|timestamp)|^(rollme|helm\.sh/chart|app\.kubernetes\.io/(instance|managed-by)|` +
	`kubernetes\.io/change-cause|argocd\.argoproj\.io/(instance|tracking-id))$|` +
	`^((deployment|kubectl|(internal\.)?config)\.kubernetes\.io|config\.k8s\.io|meta\.helm\.sh)/`)

var (
	// freeMaps hold keys of the author's choosing, which are stored as written and never defaulted.
	freeMaps = strings.Fields("annotations labels nodeSelector selector")
	// quantityMaps hold amounts, which are stored in a canonical form.
	quantityMaps = strings.Fields("limits requests overhead")
	// undefaulted fields stay away once they are removed. Any other may come back as a default.
	undefaulted = strings.Fields(`args command env envFrom valueFrom initContainers ports volumes volumeMounts subPath imagePullSecrets
		livenessProbe readinessProbe startupProbe lifecycle affinity tolerations topologySpreadConstraints hostAliases
		hostNetwork hostPID hostIPC privileged add paused suspend loadBalancerSourceRanges
		tls host defaultBackend hostnames hostname sectionName filters backendRefs headers queryParams timeouts data dataFrom`)
	// zeroIsDefaulted lists the numbers for which 0 asks the API server to choose.
	zeroIsDefaulted = strings.Fields("timeoutSeconds periodSeconds successThreshold failureThreshold nodePort healthCheckNodePort targetPort hostPort")
	// zeroIsKept lists fields that are stored even when they are 0 or false. Any other may be left out then.
	zeroIsKept = strings.Fields(`weight allowPrivilegeEscalation privileged readOnlyRootFilesystem runAsNonRoot runAsUser runAsGroup fsGroup
		automountServiceAccountToken enableServiceLinks`)
)

// place is where a value stands in an object.
type place struct {
	// path is for people. It names list elements, and never holds a value, which could be a secret.
	path string
	// name is the field's, and owner that of the map or list that holds it. A list's element has no name.
	owner, name string
}

func (p place) field(name string) place {
	owner := p.name
	if owner == "" {
		owner = p.owner
	}
	return place{strings.TrimPrefix(p.path+"."+name, "."), owner, name}
}

func (p place) item(label string) place { return place{p.path + label, p.name, ""} }

func (p place) isQuantity() bool {
	return slices.Contains(quantityMaps, p.owner) || p.name == "sizeLimit" || p.name == "divisor"
}

// isVerbatim reports whether the value is text that nothing interprets on its way into the cluster.
func (p place) isVerbatim() bool {
	return p.name == "" || p.owner == "env" || slices.Contains(freeMaps, p.owner)
}

func (p place) staysRemoved() bool {
	return p.isVerbatim() || slices.Contains(quantityMaps, p.owner) || slices.Contains(undefaulted, p.name)
}

// stores reports whether got is what the API server makes of the scalar want.
func (p place) stores(want, got model.Node) bool {
	if want.Text() == got.Text() {
		return true
	}
	if p.isQuantity() {
		a, errA := resource.ParseQuantity(want.Text())
		b, errB := resource.ParseQuantity(got.Text())
		a.RoundUp(resource.Milli)
		return errA == nil && errB == nil && a.Cmp(b) == 0
	}
	if _, isText := want.Value.(string); !isText && (want.Text() == "0" || want.Text() == "false") {
		return slices.Contains(zeroIsDefaulted, p.name) || !got.Exists() && !slices.Contains(zeroIsKept, p.name)
	}
	// A webhook that decodes 1h writes it back as 1h0m0s.
	a, errA := time.ParseDuration(want.Text())
	b, errB := time.ParseDuration(got.Text())
	return !p.isVerbatim() && errA == nil && (errB == nil && a == b || a == 0 && !got.Exists())
}
