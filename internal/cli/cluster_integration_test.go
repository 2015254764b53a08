//go:build integration

package cli

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/planreview/planreview/internal/testrepo"
)

// cluster is a real etcd and API server on loopback, with no controllers. The test plays those.
type cluster struct {
	dir, address, kubeconfig string
	serverArgs               []string
	server                   *exec.Cmd
	admin                    dynamic.Interface
}

func loopbackPort(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	must(t, listener.Close())
	return port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *cluster) file(t *testing.T, name, text string) string {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
	return filepath.Join(c.dir, name)
}

// launch starts a server that lives as long as the test that owns the cluster.
func (c *cluster) launch(t *testing.T, args []string) *exec.Cmd {
	t.Helper()
	log, err := os.Create(filepath.Join(c.dir, args[0]+".log"))
	must(t, err)
	cmd := exec.CommandContext(t.Context(), testrepo.Tool(t, args[0]), args[1:]...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + c.dir}, log
	must(t, cmd.Start())
	must(t, log.Close())
	t.Cleanup(func() {
		_ = cmd.Wait()
		if data, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the log of %s ends:\n%s", args[0], data[max(len(data)-1500, 0):])
		}
	})
	return cmd
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{dir: t.TempDir()}
	store, peer, port := "http://127.0.0.1:"+loopbackPort(t), "http://127.0.0.1:"+loopbackPort(t), loopbackPort(t)
	c.launch(t, []string{
		"etcd", "--data-dir=" + filepath.Join(c.dir, "etcd"), "--listen-client-urls=" + store, "--advertise-client-urls=" + store,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	})
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	encoded, err := x509.MarshalECPrivateKey(private)
	must(t, err)
	key := c.file(t, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})))
	c.address = "https://127.0.0.1:" + port
	c.serverArgs = []string{
		"kube-apiserver", "--etcd-servers=" + store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--cert-dir=" + c.dir, "--service-cluster-ip-range=10.0.0.0/16", "--authorization-mode=RBAC",
		"--service-account-issuer=" + c.address, "--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
		"--disable-admission-plugins=ServiceAccount", "--audit-log-path=" + filepath.Join(c.dir, "audit.log"),
		"--token-auth-file=" + c.file(t, "tokens.csv", "admin-token,admin,1,system:masters\nreader-token,reader,2\nnobody-token,nobody,3\n"),
		"--audit-policy-file=" + c.file(t, "audit.yaml",
			"apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [reader]}, {level: None}]\n"),
	}
	config := "clusters:\n- {name: test, cluster: {server: '" + c.address + "', certificate-authority: apiserver.crt}}\ncurrent-context: reader\n"
	users, contexts := "users:\n", "contexts:\n"
	for _, name := range []string{"reader", "nobody", "stranger"} {
		users += fmt.Sprintf("- {name: %s, user: {token: %[1]s-token}}\n", name)
		contexts += fmt.Sprintf("- {name: %s, context: {cluster: test, user: %[1]s}}\n", name)
	}
	c.kubeconfig = c.file(t, "kubeconfig", config+users+contexts)
	c.start(t)
	c.apply(t, "", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
  rules: [{apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}, subjects: [{kind: User, name: reader}]}`)
	return c
}

// start runs the API server until it answers.
func (c *cluster) start(t *testing.T) {
	t.Helper()
	c.server = c.launch(t, c.serverArgs)
	eventually(t, "the API server answers", func() bool {
		admin, err := dynamic.NewForConfig(&rest.Config{
			Host: c.address, BearerToken: "admin-token", QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(c.dir, "apiserver.crt")},
		})
		if c.admin = admin; err == nil {
			_, err = c.api("v1", "Namespace", "").Get(t.Context(), "default", metav1.GetOptions{})
		}
		return err == nil
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c *cluster) api(apiVersion, kind, namespace string) dynamic.ResourceInterface {
	resource := strings.ToLower(kind) + "s"
	if kind == "Ingress" {
		resource = "ingresses"
	}
	return c.admin.Resource(schema.FromAPIVersionAndKind(apiVersion, kind).GroupVersion().WithResource(resource)).Namespace(namespace)
}

// apply writes objects, and the status of those that have one.
func (c *cluster) apply(t *testing.T, namespace, manifests string) {
	t.Helper()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var o unstructured.Unstructured
		must(t, yaml.Unmarshal([]byte(document), &o.Object))
		api := c.api(o.GetAPIVersion(), o.GetKind(), namespace)
		if len(o.Object) > 4 || o.Object["status"] == nil {
			_, err := api.Apply(t.Context(), o.GetName(), &o, metav1.ApplyOptions{FieldManager: "test", Force: true})
			must(t, err)
		}
		if status := o.Object["status"]; status != nil {
			patch, err := json.Marshal(map[string]any{"status": status})
			must(t, err)
			_, err = api.Patch(t.Context(), o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
			must(t, err)
		}
	}
}

func (c *cluster) namespace(t *testing.T, name string) string {
	t.Helper()
	c.apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	return name
}

// requests counts what the reader has asked in a namespace, by verb and resource.
func (c *cluster) requests(t *testing.T, namespace string) map[string]int {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, "audit.log"))
	must(t, err)
	counts := map[string]int{}
	for line := range strings.Lines(string(data)) {
		var event struct {
			Stage, Verb string
			ObjectRef   struct{ Resource, Namespace string }
		}
		if json.Unmarshal([]byte(line), &event) == nil && event.Stage == "RequestReceived" && event.ObjectRef.Namespace == namespace {
			counts[event.Verb+" "+event.ObjectRef.Resource]++
		}
	}
	return counts
}
