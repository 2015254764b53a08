//go:build integration

package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v66/github"

	fake "github.com/planreview/planreview/internal/github/githubtest"
	"github.com/planreview/planreview/internal/testrepo"
	"github.com/planreview/planreview/internal/verify"
)

const (
	webIngress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`
	webAddress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web},
  status: {loadBalancer: {ingress: [{hostname: lb.example.com, ip: 203.0.113.6}, {ip: 203.0.113.7}]}}}`
	webService = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}`
	webSlice   = `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: web-1, labels: {kubernetes.io/service-name: web}},
  addressType: IPv4, ports: [{name: http, port: 8080}], endpoints: [{addresses: [10.1.0.1], conditions: {ready: %v}}]}`
	webDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "shop/web:%s", env: [{name: MODE, value: %s}]}]}
`
	webRollout = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  status: {observedGeneration: %d, replicas: %d, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}}`
	balancer = `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}`
	balanced = `{apiVersion: v1, kind: Service, metadata: {name: %s}, status: {loadBalancer: {ingress: [{ip: 203.0.113.9}]}}}`
)

// waiting is a verify that runs beside the test.
type waiting struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout strings.Builder
	log    string
}

func (c *cluster) verify(t *testing.T, dir string, args ...string) *waiting {
	t.Helper()
	w := &waiting{t: t, cmd: verifyProgram(t, dir, c.kubeconfig, args...), log: filepath.Join(t.TempDir(), "stderr")}
	log, err := os.Create(w.log)
	must(t, err)
	w.cmd.Stdout, w.cmd.Stderr = &w.stdout, log
	must(t, w.cmd.Start())
	must(t, log.Close())
	return w
}

func (w *waiting) stderr() string {
	data, _ := os.ReadFile(w.log)
	return string(data)
}

// says waits until the progress has told of something, which shows that verify is still waiting for it.
func (w *waiting) says(text string) {
	w.t.Helper()
	eventually(w.t, "verify says "+text, func() bool { return strings.Contains(w.stderr(), text) })
}

func (w *waiting) ends(status int, texts ...string) {
	w.t.Helper()
	_ = w.cmd.Wait()
	output := w.stdout.String()
	if status == exitTrouble {
		output = w.stderr()
	}
	if w.cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		w.t.Fatalf("want exit status %d and %q, got %v:\n%s%s", status, texts, w.cmd.ProcessState, w.stdout.String(), w.stderr())
	}
}

func TestIntegrationVerify(t *testing.T) {
	c := newCluster(t)
	for name, test := range map[string]func(*testing.T, *cluster){
		"an address arrives late": lateAddress, "an old tag still runs": oldTag, "a timeout": timeout, "no permission": noPermission,
		"an interrupt": interrupt, "many objects": manyObjects, "a kind is installed late": lateKind, "a merged pull request": mergedPull,
		"a Gateway and its route": gatewayAndRoute, "values are normalised": normalised,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}

	// The new server has to outlive this part, so it is no subtest.
	ns := c.namespace(t, "restart")
	c.apply(t, ns, fmt.Sprintf(balancer, "edge"))
	w := c.verify(t, c.dir, "svc/edge", "-n", ns)
	w.says("it has no address yet")
	must(t, c.server.Process.Kill())
	w.says("the cluster does not answer")
	c.start(t)
	c.apply(t, ns, fmt.Sprintf(balanced, "edge"))
	w.ends(exitPass, "203.0.113.9")
}

func lateAddress(t *testing.T, c *cluster) {
	ns := c.namespace(t, "late")
	w := c.verify(t, c.dir, "ingress/web", "-n", ns, "--format", "json")
	w.says("it does not exist yet")
	c.apply(t, ns, webIngress)
	w.says("it has no address yet; Service `web` does not exist yet")
	c.apply(t, ns, webAddress+"\n---\n"+webService+"\n---\n"+fmt.Sprintf(webSlice, false))
	w.says("web: Service `web` has no ready endpoints")
	c.apply(t, ns, fmt.Sprintf(webSlice, true))
	written := time.Now()
	w.ends(exitPass)
	t.Logf("it ended %s after the last write", time.Since(written))
	var result verify.Result
	must(t, json.Unmarshal([]byte(w.stdout.String()), &result))
	if got := result.Endpoints(); !result.Ready || !slices.Equal(got, []string{"lb.example.com", "203.0.113.7"}) {
		t.Errorf("got %+v", result)
	}
}

func oldTag(t *testing.T, c *cluster) {
	ns, repo := c.namespace(t, "tag"), testrepo.New(t)
	repo.Write("base/kustomization.yaml", "resources: [web.yaml]\n")
	repo.Write("base/web.yaml", fmt.Sprintf(webDeployment, "1.0.0", "old"))
	repo.Write("dev/kustomization.yaml", "namespace: elsewhere\nresources: [../base]\n")
	repo.Write("prod/kustomization.yaml", "namespace: "+ns+"\nresources: [../base]\n")
	repo.Commit()
	repo.Write("base/web.yaml", fmt.Sprintf(webDeployment, "1.1.0", "new"))
	repo.Commit()
	c.apply(t, ns, fmt.Sprintf(webDeployment+"---\n"+webRollout, "1.0.0", "old", 1, 1))

	w := c.verify(t, repo.Dir, "--base", "HEAD^", "--target", "prod")
	w.says("`web` still has `shop/web:1.0.0`, not `shop/web:1.1.0`")
	c.apply(t, ns, fmt.Sprintf(webDeployment, "1.1.0", "old"))
	w.says("env.MODE.value` does not have this change yet")
	c.apply(t, ns, fmt.Sprintf(webDeployment, "1.1.0", "new"))
	w.says("has not seen the latest generation")
	c.apply(t, ns, fmt.Sprintf(webRollout, 3, 2))
	w.says("1 of its 2 pods are still old")
	c.apply(t, ns, fmt.Sprintf(webRollout, 3, 1))
	w.ends(exitPass, "✓ Deployment tag/web\n    shop/web:1.1.0")
}

func timeout(t *testing.T, c *cluster) {
	ns := c.namespace(t, "timeout")
	c.apply(t, ns, fmt.Sprintf(balancer, "edge"))
	c.verify(t, c.dir, "svc/edge", "deploy/web", "-n", ns, "--timeout", "5s").
		ends(exitFindings, "✗ Deployment timeout/web\n    it does not exist yet", "✗ Service timeout/edge\n    it has no address yet", "2 of 2 not ready")
}

func noPermission(t *testing.T, c *cluster) {
	c.verify(t, c.dir, "ingress/web", "--context", "nobody").ends(exitTrouble, "forbidden", "`list` and `watch` on ingresses in namespace default")
	c.verify(t, c.dir, "ingress/web", "--context", "stranger").ends(exitTrouble, "unauthorized")
}

func interrupt(t *testing.T, c *cluster) {
	w := c.verify(t, c.dir, "ingress/never")
	w.says("it does not exist yet")
	must(t, w.cmd.Process.Signal(os.Interrupt))
	w.ends(exitTrouble, "interrupted")
}

func manyObjects(t *testing.T, c *cluster) {
	ns := c.namespace(t, "many")
	args := []string{"-n", ns}
	for i := range 200 {
		args = append(args, fmt.Sprint("svc/edge-", i))
	}
	w := c.verify(t, c.dir, args...)
	w.says("it does not exist yet")
	for i := range 200 {
		name := fmt.Sprint("edge-", i)
		c.apply(t, ns, fmt.Sprintf(balancer+"\n---\n"+balanced, name, name))
	}
	w.ends(exitPass, "200 of 200 ready")
	if got := c.requests(t, ns); !maps.Equal(got, map[string]int{"list services": 1, "watch services": 1}) {
		t.Errorf("it asked for %v", got)
	}
}

func lateKind(t *testing.T, c *cluster) {
	ns := c.namespace(t, "kind")
	w := c.verify(t, c.dir, "es/db", "-n", ns)
	w.says("does not serve externalsecrets yet")
	c.apply(t, "", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: externalsecrets.external-secrets.io},
  spec: {group: external-secrets.io, scope: Namespaced, names: {kind: ExternalSecret, plural: externalsecrets}, versions: [{name: v1beta1,
    served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	w.says("it does not exist yet")
	c.apply(t, ns, `{apiVersion: external-secrets.io/v1beta1, kind: ExternalSecret, metadata: {name: db}, spec: {}, status: {conditions: [{type: Ready, status: "True"}]}}`)
	w.ends(exitPass, "✓ ExternalSecret kind/db")
}

func normalised(t *testing.T, c *cluster) {
	const manifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {hostPID: %v, containers: [{name: web, image: "web:1", %s}%s]}
`
	ns, repo := c.namespace(t, "normal"), testrepo.New(t)
	before := fmt.Sprintf(manifest, true, "imagePullPolicy: IfNotPresent, resources: {limits: {memory: 1Gi}}", `, {name: old, image: "old:1"}`)
	const changed = "resources: {limits: {memory: 2048Mi, cpu: 0.5}}, ports: [{containerPort: 80}], readinessProbe: {tcpSocket: {port: 80}, timeoutSeconds: 0}"
	repo.Write("k8s/web.yaml", before)
	repo.Commit()
	repo.Write("k8s/web.yaml", fmt.Sprintf(manifest, false, changed, ""))
	repo.Commit()
	c.apply(t, ns, before+"---\n"+fmt.Sprintf(webRollout, 1, 1))
	w := c.verify(t, repo.Dir, "--base", "HEAD^", "-n", ns)
	w.says("does not have this change yet")
	c.apply(t, ns, fmt.Sprintf(manifest, false, changed, `, {name: injected, image: "proxy:1"}`)+"---\n"+fmt.Sprintf(webRollout, 2, 1))
	w.ends(exitPass, "web:1\n\n✓ 1 of 1 ready")
}

func gatewayAndRoute(t *testing.T, c *cluster) {
	const (
		definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[1]s.gateway.networking.k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, a test"}},
  spec: {group: gateway.networking.k8s.io, scope: Namespaced, names: {kind: %[2]s, plural: %[1]s}, versions: [{name: v1,
    served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
		gateway = `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {listeners: [{name: https, port: 443}]},
  status: {addresses: [{value: 203.0.113.4}], conditions: [{type: Programmed, status: "%s", observedGeneration: 1}],
    listeners: [{name: https, conditions: [{type: Programmed, status: "%s", observedGeneration: 1}]}]}}`
		route = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web},
  spec: {parentRefs: [{name: edge}], hostnames: [%s], rules: [{backendRefs: [{name: web, port: 80}]}]}, status: {parents: [{parentRef: {name: edge},
    conditions: [{type: Accepted, status: "True", observedGeneration: %[2]d}, {type: ResolvedRefs, status: "True", observedGeneration: %[2]d}]}]}}`
	)
	ns := c.namespace(t, "gateway")
	c.apply(t, "", fmt.Sprintf(definition, "httproutes", "HTTPRoute"))
	w := c.verify(t, c.dir, "httproute/web", "-n", ns)
	w.says("it does not exist yet")
	c.apply(t, ns, webService+"\n---\n"+fmt.Sprintf(webSlice, true)+"\n---\n"+fmt.Sprintf(route, "a.example.com", 1))
	w.ends(exitPass) // The cluster serves no Gateways at all.

	c.apply(t, "", fmt.Sprintf(definition, "gateways", "Gateway"))
	both := c.verify(t, c.dir, "gateway/edge", "httproute/web", "-n", ns)
	both.says("edge: it does not exist yet")
	c.verify(t, c.dir, "httproute/web", "-n", ns).ends(exitPass)
	c.apply(t, ns, fmt.Sprintf(gateway, "False", "False"))
	both.says("edge: `Programmed` is false")
	alone := c.verify(t, c.dir, "httproute/web", "-n", ns)
	alone.says("on `edge`, the Gateway's `Programmed` is false")

	// A team that may not read the Gateway still gets an answer about its route.
	c.apply(t, ns, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: team},
  rules: [{apiGroups: ["*"], resources: [httproutes, services, endpointslices], verbs: [list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: team},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: team}, subjects: [{kind: User, name: nobody}]}`)
	c.apply(t, ns, fmt.Sprintf(gateway, "True", "False"))
	both.says("edge: on listener `https`, `Programmed` is false")
	alone.says("on `edge`, on listener `https`, `Programmed` is false")
	c.verify(t, c.dir, "httproute/web", "-n", ns, "--context", "nobody").ends(exitPass, "Not verified: whether Gateway `gateway/edge` is programmed")
	c.verify(t, c.dir, "gateway/edge", "httproute/web", "-n", ns, "--context", "nobody").ends(exitTrouble, "`list` and `watch` on gateways")

	c.apply(t, ns, fmt.Sprintf(route, "b.example.com", 1))
	alone.says("`Accepted` is about an earlier generation")
	c.apply(t, ns, fmt.Sprintf(gateway, "True", "True")+"\n---\n"+fmt.Sprintf(route, "b.example.com", 2))
	alone.ends(exitPass)
	both.ends(exitPass, "✓ Gateway gateway/edge\n    203.0.113.4")
}

func mergedPull(t *testing.T, c *cluster) {
	ns := c.namespace(t, "merged")
	c.apply(t, ns, fmt.Sprintf(balancer+"\n---\n"+balanced, "edge", "edge"))
	w := &workflow{Server: fake.New(t), t: t}
	base := w.Commit("", fake.Manifest, fake.Sound)
	manifest := "apiVersion: v1\nkind: Service\nmetadata: {name: edge, namespace: merged}\nspec: {type: LoadBalancer, ports: [{port: 80}]}\n"
	w.Push(7, base, w.Commit(base, "edge/service.yaml", manifest+"# As proposed.\n"))
	merge := w.Commit("", "edge/service.yaml", manifest)
	pull := w.Merge(7, merge)
	w.env = map[string]string{
		"GITHUB_SERVER_URL": w.URL, "GITHUB_API_URL": w.URL + "/api/v3", "GITHUB_REPOSITORY": fake.Repository,
		"GITHUB_TOKEN": w.Token(fake.Writer(fake.ActionsBot)), "GITHUB_WORKFLOW": "Deploy", "GITHUB_JOB": "verify",
	}
	for event, payload := range map[string]any{"push": gh.PushEvent{Before: &base, After: &merge}, "pull_request": gh.PullRequestEvent{PullRequest: pull}} {
		w.start(event, merge, payload)
		got, comments := w.verify(c.kubeconfig), w.Comments(7, fake.ActionsBot)
		if got.status != exitPass || len(comments) != 1 || !strings.Contains(comments[0], "Service `merged/edge` · `203.0.113.9`") {
			t.Fatalf("%s gives %+v and the comments %q", event, got, comments)
		}
		if outputs := w.read(w.env["GITHUB_OUTPUT"]); !strings.Contains(outputs, `endpoints=["203.0.113.9"]`) || !strings.Contains(outputs, "comment-url=") {
			t.Errorf("%s gives the outputs %s", event, outputs)
		}
		mustMention(t, comments[0], "`"+merge[:7]+"` · `edge`")
	}

	w.verify(c.kubeconfig, "--publish", "none", "--scope", "quiet")
	w.verify(c.kubeconfig, "--scope", "named")
	got := w.verify(c.kubeconfig, "--scope", "named", "--context", "stranger")
	comments := w.Comments(7, fake.ActionsBot)
	if got.status != exitTrouble || len(comments) != 2 || !strings.Contains(comments[0], "✅") || !strings.Contains(comments[1], "❌ Not verified") {
		t.Errorf("a run that is refused gives %+v and the comments %q", got, comments)
	}
}
