//go:build integration

package cli

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/testrepo"
)

func succeed(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out := finish(t, cmd)
	if out.status != 0 {
		t.Fatalf("%s %s: %+v", name, strings.Join(args, " "), out)
	}
	return out.stdout
}

// reviewsElsewhere needs the embedded rules and a worker, far from the source.
func reviewsElsewhere(t *testing.T, binary string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, "review", "--head", "HEAD")
	cmd.Dir = readCase(t, testdata+"/team/own-rule.txtar").lay(t).Dir
	if out := finish(t, cmd); out.status != exitFindings || !strings.Contains(out.stdout, "1 error · 1 image bump") {
		t.Errorf("got %+v", out)
	}
	if out := succeed(t, cmd.Dir, nil, binary, "explain", "port/target-port"); !strings.Contains(out, "targetPort") {
		t.Errorf("explain shows no example:\n%s", out)
	}
}

func TestIntegrationReleaseArchive(t *testing.T) {
	dist := t.TempDir()
	// Without -trimpath, the build cache serves.
	succeed(t, top, []string{"BUILD_FLAGS="}, testrepo.Tool(t, "make"), "dist", "DIST="+dist, "VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	name := fmt.Sprintf("planreview_v1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	archive, _ := os.ReadFile(filepath.Join(dist, name))
	if sums, _ := os.ReadFile(filepath.Join(dist, "checksums.txt")); string(sums) != fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name) {
		t.Errorf("checksums.txt holds %q", sums)
	}
	succeed(t, dist, nil, testrepo.Tool(t, "tar"), "-xzf", name, "planreview")
	binary := filepath.Join(dist, "planreview")
	if version := succeed(t, dist, nil, binary, "version"); !strings.HasPrefix(version, "planreview v1.2.3 ") {
		t.Errorf("the version is %s", version)
	}
	if file, err := elf.Open(binary); err == nil {
		defer func() { _ = file.Close() }()
		if file.Section(".interp") != nil {
			t.Error("the binary is not static")
		}
	}
	reviewsElsewhere(t, binary)
}

// TestIntegrationGoInstall installs what is committed, so it also finds a file that git ignores by mistake.
func TestIntegrationGoInstall(t *testing.T) {
	source, _ := filepath.Abs(top)
	clone, bin := filepath.Join(t.TempDir(), "clone"), t.TempDir()
	succeed(t, top, nil, "git", "clone", "--quiet", "--depth=1", "file://"+filepath.ToSlash(source), clone)
	succeed(t, clone, []string{"GOBIN=" + bin, "GOPROXY=off"}, "go", "install", "./cmd/planreview")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	reviewsElsewhere(t, filepath.Join(bin, "planreview"))
}
