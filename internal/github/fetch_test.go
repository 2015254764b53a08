package github

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/testrepo"
)

// TestAShallowCloneFindsTheTrueMergeBase compares with the whole repository, over a history in which two branches merge each other.
func TestAShallowCloneFindsTheTrueMergeBase(t *testing.T) {
	s := newScene(t)
	random := rand.New(rand.NewPCG(1, 2))
	commits, tips := []string{s.base}, []string{s.base, s.base}
	for i := range 70 {
		branch := random.IntN(2)
		args := []string{"commit-tree", s.base + "^{tree}", "-m", strconv.Itoa(i), "-p", tips[branch]}
		if other := commits[random.IntN(len(commits))]; random.IntN(8) == 0 && other != tips[branch] {
			args = append(args, "-p", other)
		}
		tips[branch] = s.Origin.Git(args...)
		commits = append(commits, tips[branch])
	}
	s.Origin.Git("branch", "one", tips[0])
	s.Origin.Git("branch", "two", tips[1])
	clone := s.client().Clone(testrepo.New(t).Dir)
	clone.Cache = true
	for i := range 12 {
		if i%3 == 0 {
			clone.Dir = testrepo.New(t).Dir
		}
		base, head := commits[35+random.IntN(36)], commits[35+random.IntN(36)]
		got, err := clone.MergeBase(t.Context(), base, head)
		if want := s.Origin.Git("merge-base", "--all", base, head); err != nil || !strings.Contains(want, got) {
			t.Fatalf("the merge base of %.7s and %.7s is %s, not %s (%v)", base, head, want, got, err)
		}
	}
	orphan := s.Origin.Git("commit-tree", s.base+"^{tree}", "-m", "orphan")
	s.Origin.Git("branch", "orphan", orphan)
	if _, err := clone.MergeBase(t.Context(), s.base, orphan); !errors.Is(err, ErrUnrelated) {
		t.Errorf("unrelated commits give %v", err)
	}
}

func TestAWholeCloneStaysWhole(t *testing.T) {
	s := newScene(t)
	local := testrepo.New(t)
	local.Git("fetch", "-q", s.Origin.Dir, "main")
	head := s.base
	for i := range 20 {
		head = s.Origin.Git("commit-tree", s.base+"^{tree}", "-m", strconv.Itoa(i), "-p", head)
	}
	s.Origin.Git("branch", "long", head)
	if got, err := s.client().Clone(local.Dir).MergeBase(t.Context(), head, s.pull.Head); got != s.base || local.Git("rev-parse", "--is-shallow-repository") != "false" {
		t.Errorf("got %s, %v", got, err)
	}
}
