//go:build integration

package server_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/testrepo"
)

// TestIntegrationDockerfileBuilds carries out the build stage without a container engine, in a folder that has only what it copies.
func TestIntegrationDockerfileBuilds(t *testing.T) {
	text, err := os.ReadFile("../../Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	build, final, _ := strings.Cut(string(text), "\nFROM ")
	dir, workdir, env := t.TempDir(), "", append(os.Environ(), "VERSION=v9.8.7")
	run := func(dir, script string) string {
		cmd := exec.CommandContext(t.Context(), testrepo.Tool(t, "sh"), "-c", script)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	for line := range strings.Lines(build) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "FROM":
			version := strings.TrimSpace(run("../..", "go list -m -f '{{.GoVersion}}'"))
			if !strings.HasPrefix(rest, "golang:"+version+"-") {
				t.Errorf("go.mod asks for Go %s, and the image is %s", version, rest)
			}
		case "WORKDIR":
			workdir = rest
		case "ENV":
			env = append(env, strings.Fields(rest)...)
		case "COPY":
			cut := strings.LastIndex(rest, " ")
			run("../..", "cp -R "+rest[:cut]+" '"+filepath.Join(dir, rest[cut+1:])+"'")
		case "RUN":
			run(dir, rest)
		case "ARG", "#", "":
		default:
			t.Fatalf("this test cannot carry out %s", instruction)
		}
	}
	_, copied, _ := strings.Cut(final, "COPY --from=build "+workdir+"/")
	program, _, _ := strings.Cut(copied, " ")
	if version := run(dir, "./"+program+" version"); !strings.Contains(version, "v9.8.7") {
		t.Errorf("the image's program says %q", version)
	}
}
