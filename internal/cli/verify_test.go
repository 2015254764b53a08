package cli

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/testrepo"
)

// verifyProgram runs verify with one kubeconfig, and no way to find another cluster.
func verifyProgram(t *testing.T, dir, kubeconfig string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := program(t, dir, append([]string{"verify"}, args...)...)
	cmd.Env = append(slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "KUBE") }), "KUBECONFIG="+kubeconfig, "HOME="+t.TempDir())
	return cmd
}

func TestVerifySaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	repo := testrepo.New(t)
	repo.Write("config/sound", "clusters: [{name: c, cluster: {server: '"+untrusted.URL+"'}}]\ncontexts: [{name: prod, context: {cluster: c}}]\ncurrent-context: prod\n")
	repo.Write("config/broken", "users: [{name: a, user: {token: q7Xv2LmZ9rTb}\n")
	repo.Write("config/empty", "")
	repo.Write("quiet/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n")
	repo.Commit()
	for _, dir := range []string{"dev", "prod"} {
		repo.Write(dir+"/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "+dir+"}\n")
	}
	repo.Commit()
	for _, c := range []struct {
		config, args, want string
		status             int
	}{
		{"sound", "ingress/web", `cannot reach the cluster of context "prod"`, exitTrouble},
		{"sound", "ingress/web --context dev", `no context "dev". It has: prod`, exitTrouble},
		{"broken", "ingress/web", "cannot read the kubeconfig", exitTrouble},
		{"empty", "ingress/web", "no cluster is configured", exitTrouble},
		{"sound", "web", "Write KIND/NAME", exitTrouble},
		{"sound", "ingress/web --timeout 0", "more than 0", exitTrouble},
		{"sound", "", "--base HEAD^", exitTrouble},
		{"sound", "--base HEAD^", "alters dev, prod", exitTrouble},
		{"sound", "--base HEAD^ --target stage", "stage is no overlay", exitTrouble},
		{"empty", "--base HEAD^ --target quiet", "Nothing to wait for", exitPass},
		{"empty", "--base HEAD^ --target .", "in `prod`, there is no readiness check for `ConfigMap`", exitPass},
	} {
		got := finish(t, verifyProgram(t, repo.Dir, repo.Path("config/"+c.config), strings.Fields(c.args)...))
		if all := got.stdout + got.stderr; got.status != c.status || !strings.Contains(all, c.want) || strings.Contains(all, "q7Xv") {
			t.Errorf("%q gives %+v, want %q", c.args, got, c.want)
		}
	}
}
