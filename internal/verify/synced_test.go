package verify

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/model"
)

const (
	synced    = "synced"
	behind    = "behind"
	uncertain = "uncertain"
)

func object(t *testing.T, text string) *model.Object {
	t.Helper()
	body, _ := parse(t, text).Value.(map[string]any)
	return &model.Object{Body: body}
}

// judge says how a live Deployment named web stands to a change.
func judge(t *testing.T, before, after, live string, w *watcher, target ...*model.Object) string {
	t.Helper()
	k, _ := kindNamed("deploy")
	g := goal{ref: ref{k, "shop", "web"}}
	g.addUpdate(object(t, before), object(t, after), target)
	switch {
	case len(g.unsynced(parse(t, live), w)) > 0:
		return behind
	case len(g.doubts) > 0:
		return uncertain
	default:
		return synced
	}
}

// Each row is a spec before, after, and as a cluster that has the change may hold it.
func TestAChangeIsToldFromWhatCameBefore(t *testing.T) {
	rules := func(a, b string) string {
		return "rules: [{matches: [{path: /a}], backendRefs: [{name: " + a + "}]}, {matches: [{path: /b}], backendRefs: [{name: " + b + "}]}]"
	}
	for _, c := range [][3]string{
		{rules("v1", "v2"), rules("v2", "v2"), rules("v2, weight: 1", "v2, weight: 1")},
		{rules("v1", "v2"), rules("v2", "v1"), rules("v2", "v1")},
		{rules("v1, weight: 1", "v2"), rules("v1, weight: 0", "v2"), rules("v1, weight: 0", "v2")},
		{rules("v1", "v2"), rules("v1, weight: 0", "v2"), rules("v1, weight: 0", "v2")},
		{"args: [--min, '2', --max, '10']", "args: [--min, '10', --max, '10']", "args: [--injected, --min, '10', --max, '10']"},
		{"args: [a, b]", "args: [b, a]", "args: [b, a]"},
		{"args: [a, b]", "args: [a]", "args: [a, injected]"},
		{"args: [--host=default]", "args: [--host=default, -v]", "args: [--host=installers, -v]"},
		{"args: [a]", "", ""},
		{"env: [{name: A, value: 'true'}]", "env: [{name: A, value: 'false'}]", "env: [{name: B}, {name: A, value: 'false'}]"},
		{"env: [{name: A, value: '4'}]", "env: [{name: A, value: '0'}]", "env: [{name: A, value: '0'}]"},
		{"env: [{name: A, value: 60s}]", "env: [{name: A, value: 1m}]", "env: [{name: A, value: 1m}]"},
		{"env: [{name: A, value: x}]", "env: [{name: A, value: ''}]", "env: [{name: A}]"},
		{"hostNetwork: true", "hostNetwork: false", ""},
		{"suspend: true", "", "suspend: false"},
		{"minReadySeconds: 9", "minReadySeconds: 0", ""},
		{"", "automountServiceAccountToken: false", "automountServiceAccountToken: false"},
		{"refreshInterval: 1h", "refreshInterval: 2h", "refreshInterval: 2h0m0s"},
		{"limits: {memory: 1Gi}", "limits: {memory: 2048Mi, cpu: 0.5}", "limits: {memory: 2Gi, cpu: 500m}"},
		{"resources: {limits: {cpu: 1}}", "resources: {}", "resources: {}"},
		{"containers: [{name: web}, {name: old, image: 'old:1'}]", "containers: [{name: web}]", "containers: [{name: injected}, {name: web}]"},
		{"tolerations: [{key: a}]", "tolerations: [{key: b}]", "tolerations: [{key: injected}, {key: b, operator: Equal}]"},
		{"tolerations: [{key: a}, {key: b}]", "tolerations: [{key: b}]", "tolerations: [{key: b}, {key: injected}]"},
		{"replicas: 1", "replicas: 5", "replicas: 5"},
		{"}, metadata: {", "}, metadata: {annotations: {scheme: public}", "}, metadata: {annotations: {scheme: public, added: x}"},
		{"}, metadata: {annotations: {scheme: public}", "}, metadata: {", "}, metadata: {annotations: {added: x}"},
	} {
		before, after, live := "{spec: {"+c[0]+"}}", "{spec: {"+c[1]+"}}", "{spec: {"+c[2]+"}}"
		for cluster, want := range map[string]string{before: behind, after: synced, live: synced} {
			if got := judge(t, before, after, cluster, watching(map[collection]*contents{})); got != want {
				t.Errorf("from %s to %s, %s is %s", before, after, cluster, got)
			}
		}
	}
}

func TestWhatCannotBeComparedIsSaidAndNotWaitedFor(t *testing.T) {
	for _, c := range [][3]string{
		{"imagePullPolicy: IfNotPresent", "", "imagePullPolicy: IfNotPresent"},
		{"timeoutSeconds: 5", "timeoutSeconds: 0", "timeoutSeconds: 1"},
		{"rules: [{matches: [{path: /}]}]", "rules: [{}]", "rules: [{matches: [{path: /}]}]"},
		{"annotations: {checksum/config: a}", "annotations: {checksum/config: b}", "annotations: {checksum/config: c}"},
		{"containers: [{name: web}, {name: proxy, image: 'proxy:1'}]", "containers: [{name: web}]", "containers: [{name: web}, {name: proxy, image: 'proxy:2'}]"},
		{"replicas: 1", "replicas: 5", "replicas: 7"},
		{"replicas: 3", "", "replicas: 3"},
		{"replicas: 1, mode: a", "replicas: 5, mode: b", "replicas: 1, mode: b"},
		{"requests: {cpu: 1}", "requests: {cpu: 10m}", "requests: {cpu: 50m}}, metadata: {annotations: {autopilot.gke.io/resource-adjustment: x}"},
	} {
		if got := judge(t, "{spec: {"+c[0]+"}}", "{spec: {"+c[1]+"}}", "{spec: {"+c[2]+"}}", watching(map[collection]*contents{})); got != uncertain {
			t.Errorf("%q is %s", c, got)
		}
	}
}

func TestReplicasAreLeftToTheirOwnAutoscaler(t *testing.T) {
	const before, after = "spec: {replicas: 2}", "spec: {replicas: 3}"
	for name, want := range map[string]string{"web": uncertain, "api": behind} {
		scaler := object(t, "spec: {scaleTargetRef: {kind: Deployment, name: "+name+"}}")
		inTarget := judge(t, before, after, before, watching(map[collection]*contents{}), scaler)
		inCluster := judge(t, before, after, before, watching(map[collection]*contents{
			{autoscalerKind, "shop"}: {objects: map[string]model.Node{"it": scaler.Root()}},
		}))
		if inTarget != want || inCluster != want {
			t.Errorf("an autoscaler of %s gives %s in the target and %s in the cluster", name, inTarget, inCluster)
		}
	}
}

// Whatever is injected into a list, it has its own change, and the list before it does not.
func TestAnyChangeOfArgumentsIsSeen(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	words := func() string {
		var all []string
		for range 1 + random.IntN(4) {
			all = append(all, fmt.Sprint("w", random.IntN(3)))
		}
		return strings.Join(all, ", ")
	}
	for range 2000 {
		before, after := words(), words()
		for _, form := range []string{"spec: {args: [%s]}", "spec: {args: [first, %s]}", "spec: {args: [%s, last]}"} {
			for live, want := range map[string]string{before: behind, after: synced} {
				got := judge(t, "spec: {args: ["+before+"]}", "spec: {args: ["+after+"]}", fmt.Sprintf(form, live), nil)
				if before != after && got != want {
					t.Fatalf("from %s to %s, %s is %s", before, after, fmt.Sprintf(form, live), got)
				}
			}
		}
	}
}
