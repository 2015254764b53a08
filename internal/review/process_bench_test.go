//go:build linux

package review

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/testrepo"
)

// peerPolicy is a small stand-in for what a team would give conftest.
const peerPolicy = `package main

deny contains "a token in args" if {
	some container in input.spec.template.spec.containers
	some arg in container.args
	contains(arg, "token=")
}

deny contains change.address if {
	some change in input.resource_changes
	"delete" in change.change.actions
}
`

// race is one workload: planreview's arguments, and the shell command that a team would otherwise run.
type race struct {
	repo       *testrepo.Repo
	args, peer string
	complete   func(*report.Report) bool
}

// committed returns a repository with two commits, and with its first checked out in ../base.
func committed(b *testing.B, base, head policy.Files) *testrepo.Repo {
	b.Helper()
	r := testrepo.New(b)
	for _, files := range []policy.Files{base, head} {
		for name, data := range files {
			r.Write(name, string(data))
		}
		r.Commit()
	}
	r.Git("repack", "-adq")
	r.Git("worktree", "add", "-q", "--detach", "../base", "HEAD^")
	r.Write("../policy/main.rego", peerPolicy)
	return r
}

// timed returns a command's output, its wall time, and the size of its largest process in MB.
func timed(b *testing.B, dir, command string) ([]byte, time.Duration, float64) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), "sh", "-c", command)
	cmd.Dir = dir
	// A child starts with its parent's peak, which the generators have raised.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600); err != nil {
		b.Fatal(err)
	}
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v", command, err)
	}
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return output, time.Since(start), float64(usage.Maxrss) / 1024
}

func (r race) run(b *testing.B, program string) {
	b.Helper()
	var peak float64
	var total time.Duration
	for b.Loop() {
		output, took, size := timed(b, r.repo.Dir, program+" review --base HEAD^ --head HEAD --format json --fail-on never "+r.args)
		var out report.Report
		if err := json.Unmarshal(output, &out); err != nil || !r.complete(&out) {
			b.Fatalf("the report is incomplete: %v", err)
		}
		peak, total = max(peak, size), total+took
	}
	b.ReportMetric(float64(total.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(peak, "MB")
	if r.peer != "" {
		testrepo.Tool(b, "kustomize")
		testrepo.Tool(b, "conftest")
		_, took, size := timed(b, r.repo.Dir, r.peer)
		b.ReportMetric(took.Seconds(), "peer-s")
		b.ReportMetric(size, "peer-MB")
	}
}

// BenchmarkProcess times the built program as a whole, at each size and at ten times it.
// At the smaller size it also times kustomize and conftest on the same work.
func BenchmarkProcess(b *testing.B) {
	const conftest, overlay = "conftest test --no-fail -p ../policy ", "apps/app7/overlays/prod"
	program := filepath.Join(b.TempDir(), "planreview")
	timed(b, "../..", "go build -o "+program+" ./cmd/planreview")

	for _, scale := range []int{1, 10} {
		peer := func(command string) string { return map[int]string{1: command}[scale] }
		b.Run(fmt.Sprint("bump-", 300*scale), func(b *testing.B) {
			base := monorepo(b, 150*scale)
			race{
				repo:     committed(b, base, edited(b, base, overlay+"/kustomization.yaml", "1.4.0", "1.4.1")),
				peer:     peer("kustomize build ../base/" + overlay + " && kustomize build " + overlay + " | " + conftest + "-"),
				complete: func(out *report.Report) bool { return len(out.Images) == 1 },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("component-", 120*scale), func(b *testing.B) {
			base := monorepo(b, 60*scale)
			build := fmt.Sprintf("ls -d apps/*/overlays/* ../base/apps/*/overlays/* | xargs -P%d -I@ kustomize build @ -o @/built.yaml", runtime.NumCPU())
			race{
				repo:     committed(b, base, edited(b, base, "common/kustomization.yaml", "platform", "sre")),
				peer:     peer(build + " && " + conftest + "apps/*/overlays/*/built.yaml"),
				complete: func(out *report.Report) bool { return len(out.Targets) == 120*scale },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("root-", 4000*scale), func(b *testing.B) {
			race{
				repo:     manyRoots(b, 160*scale),
				complete: func(out *report.Report) bool { return len(out.Images) == 1 && len(out.Targets) == 1 },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("cluster-", 10*scale), func(b *testing.B) {
			base := fleet(10*scale, 20)
			race{
				repo:     committed(b, base, edited(b, base, "clusters/c7/a7.yaml", "1.4.0", "1.4.1")),
				complete: func(out *report.Report) bool { return len(out.Images) == 1 },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("manifests-", 300*scale), func(b *testing.B) {
			race{
				repo:     committed(b, flatFolder(300*scale, "1.4.0"), flatFolder(300*scale, "1.4.1")),
				complete: func(out *report.Report) bool { return len(out.Images) == 300*scale },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("overlay-", 1000*scale), func(b *testing.B) {
			base := longOverlay(1000 * scale)
			race{
				repo:     committed(b, base, edited(b, base, "k8s/a7.yaml", "1.4.0", "1.4.1")),
				peer:     peer("kustomize build ../base/k8s && kustomize build k8s | " + conftest + "-"),
				complete: func(out *report.Report) bool { return len(out.Images) == 1 },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("unit-", 200*scale), func(b *testing.B) {
			race{
				repo:     manyUnits(b, 200*scale),
				complete: func(out *report.Report) bool { return len(out.Resources) == 1 && len(out.Targets) == 1 },
			}.run(b, program)
		})
		b.Run(fmt.Sprint("plan-", 10_000*scale), func(b *testing.B) {
			repo := committed(b, nil, nil)
			repo.Write("../plan.json", largePlan(10_000*scale, 20))
			race{
				repo: repo, args: "--plan ../plan.json", peer: peer(conftest + "../plan.json"),
				complete: func(out *report.Report) bool { return out.Plans[0].Counts.Update == 9900*scale },
			}.run(b, program)
		})
	}
}
