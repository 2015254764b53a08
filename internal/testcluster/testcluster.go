// Package testcluster starts a real kube-apiserver and etcd on loopback, for integration tests.
package testcluster

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/planreview/planreview/internal/testrepo"
)

// The cluster knows two users: one who may do everything, and one who may do nothing.
const (
	AdminToken  = "admin"
	NobodyToken = "nobody"
)

// Cluster is an API server without controllers or nodes. It stops when the test ends.
type Cluster struct {
	// URL is the API server's address. Its certificate is self-signed.
	URL string

	t      testing.TB
	dir    string
	args   []string
	server *exec.Cmd
}

// Start returns a cluster that is ready.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, dir: t.TempDir()}
	client, peer, port := "http://127.0.0.1:"+c.freePort(), "http://127.0.0.1:"+c.freePort(), c.freePort()
	c.URL = "https://127.0.0.1:" + port
	c.run("etcd", "--data-dir", filepath.Join(c.dir, "etcd"), "--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	c.check(err)
	keyFile := c.write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	tokens := c.write("tokens.csv", []byte(AdminToken+",admin,1,system:masters\n"+NobodyToken+",nobody,2\n"))
	c.args = []string{
		"--etcd-servers", client, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port,
		"--cert-dir", filepath.Join(c.dir, "certs"), "--token-auth-file", tokens, "--authorization-mode", "RBAC",
		"--service-account-issuer", c.URL, "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--service-cluster-ip-range", "127.1.0.0/16", "--endpoint-reconciler-type", "none", "--disable-admission-plugins", "ServiceAccount",
	}
	c.Resume()
	return c
}

// Config returns a client configuration for one of the two users.
func (c *Cluster) Config(token string) *rest.Config {
	return &rest.Config{Host: c.URL, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, QPS: -1}
}

// Kill stops the API server at once, and leaves its data.
func (c *Cluster) Kill() {
	_ = c.server.Process.Kill()
	_ = c.server.Wait()
}

// Resume starts the API server and waits until it is ready.
func (c *Cluster) Resume() {
	c.t.Helper()
	c.server = c.run("kube-apiserver", c.args...)
	client, err := rest.HTTPClientFor(c.Config(AdminToken))
	c.check(err)
	ctx, cancel := context.WithTimeout(c.t.Context(), 3*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		if c.answers(ctx, client, "/readyz") && c.answers(ctx, client, "/api/v1/namespaces/default") {
			return
		}
	}
	log, _ := os.ReadFile(filepath.Join(c.dir, "kube-apiserver.log"))
	c.t.Fatalf("the API server did not become ready:\n%s", log[max(0, len(log)-4000):])
}

func (c *Cluster) answers(ctx context.Context, client *http.Client, path string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	c.check(err)
	response, err := client.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (c *Cluster) run(program string, args ...string) *exec.Cmd {
	c.t.Helper()
	log, err := os.Create(filepath.Join(c.dir, program+".log"))
	c.check(err)
	cmd := exec.CommandContext(c.t.Context(), testrepo.Tool(c.t, program), args...)
	cmd.Stdout, cmd.Stderr = log, log
	c.check(cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Wait() // The test's context has ended, which kills it.
		_ = log.Close()
	})
	return cmd
}

func (c *Cluster) freePort() string {
	listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", "127.0.0.1:0")
	c.check(err)
	_, port, err := net.SplitHostPort(listener.Addr().String())
	c.check(err)
	c.check(listener.Close())
	return port
}

func (c *Cluster) write(name string, data []byte) string {
	file := filepath.Join(c.dir, name)
	c.check(os.WriteFile(file, data, 0o600))
	return file
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(fmt.Errorf("test cluster: %w", err))
	}
}
