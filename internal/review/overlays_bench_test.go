package review

import (
	"fmt"
	"testing"

	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/testrepo"
	"github.com/planreview/planreview/internal/tree"
)

// benchmarkCommit reviews a commit of a real repository, with fresh git and worker processes each time.
func benchmarkCommit(b *testing.B, base, head policy.Files, wantTargets int) {
	b.Helper()
	r := testrepo.New(b)
	for _, files := range []policy.Files{base, head} {
		for name, data := range files {
			r.Write(name, string(data))
		}
		r.Commit()
	}
	r.Git("repack", "-adq")
	b.ReportAllocs()
	for b.Loop() {
		repo, err := tree.Open(b.Context(), r.Dir)
		if err != nil {
			b.Fatal(err)
		}
		out, err := Git(b.Context(), repo, Revisions{Base: "HEAD^", Head: "HEAD"}, Options{})
		if repo.Close(); err != nil || len(out.Targets) != wantTargets {
			b.Fatalf("%v, want %d targets", err, wantTargets)
		}
	}
}

func BenchmarkTagBump(b *testing.B) {
	for _, overlays := range []int{300, 3000} {
		b.Run(fmt.Sprint(overlays, "-overlays"), func(b *testing.B) {
			base := monorepo(b, overlays/2)
			benchmarkCommit(b, base, edited(b, base, "apps/app7/overlays/prod/kustomization.yaml", "1.4.0", "1.4.1"), 1)
		})
	}
}

func BenchmarkSharedComponent(b *testing.B) {
	for _, overlays := range []int{120, 1200} {
		b.Run(fmt.Sprint(overlays, "-overlays"), func(b *testing.B) {
			base := monorepo(b, overlays/2)
			benchmarkCommit(b, base, edited(b, base, "common/kustomization.yaml", "platform", "sre"), overlays)
		})
	}
}
