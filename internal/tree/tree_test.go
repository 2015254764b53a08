package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/testrepo"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *Repo {
	t.Helper()
	repo := must(Open(t.Context(), dir))
	t.Cleanup(repo.Close)
	return repo
}

func link(t *testing.T, destination, name string) {
	t.Helper()
	if err := os.Symlink(destination, name); err != nil {
		t.Fatal(err)
	}
}

func TestWorkingTreeAgainstItsCommit(t *testing.T) {
	r := testrepo.New(t)
	for _, name := range []string{"same.yaml", "edited.yaml", "deleted.yaml", "resaved.yaml", "설정 파일.yaml"} {
		r.Write("k8s/"+name, name)
	}
	r.Write(".gitignore", "*.local\n")
	commit := r.Commit()
	r.Write("k8s/edited.yaml", "new")
	r.Write("k8s/resaved.yaml", "resaved.yaml")
	r.Write("k8s/untracked.yaml", "x")
	r.Write("k8s/ignored.local", "x")
	r.Git("rm", "-q", "k8s/deleted.yaml")
	status := r.Git("status", "--porcelain")

	repo := open(t, r.Path("k8s"))
	change := Compare(must(repo.Tree(t.Context(), commit)), must(repo.WorkingTree(t.Context())))
	if want := []string{"k8s/deleted.yaml", "k8s/edited.yaml", "k8s/untracked.yaml"}; !slices.Equal(change.Files, want) {
		t.Errorf("changed %v, want %v", change.Files, want)
	}
	if got := string(must(change.Head.ReadFile("k8s/edited.yaml"))) + string(must(change.Head.ReadFile("k8s/설정 파일.yaml"))); got != "new설정 파일.yaml" {
		t.Errorf("read %q", got)
	}
	if after := r.Git("status", "--porcelain"); after != status {
		t.Errorf("the checkout changed from %q to %q", status, after)
	}
}

func TestNothingOutsideIsRead(t *testing.T) {
	r := testrepo.New(t)
	r.Write("../outside.txt", "private")
	r.Write("real/file.yaml", "inside")
	r.Write("large.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
	link(t, "../outside.txt", r.Path("relative"))
	link(t, r.Path("../outside.txt"), r.Path("absolute"))
	link(t, "loop", r.Path("loop"))
	link(t, "real", r.Path("alias"))
	r.Git("add", "-A")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",vendor")
	r.Git("commit", "-qm", "test")

	repo := open(t, r.Dir)
	committed := must(repo.Tree(t.Context(), "HEAD"))
	for _, tree := range []*Tree{committed, must(repo.WorkingTree(t.Context())), must(Folder(r.Dir))} {
		for _, name := range []string{"relative", "absolute", "loop", "../outside.txt", "real/../../outside.txt", r.Path("../outside.txt"), "large.bin"} {
			if data, err := tree.ReadFile(name); !errors.Is(err, ErrUnreadable) {
				t.Errorf("%s gives %q, %v", name, data, err)
			}
		}
		if got := string(must(tree.ReadFile("alias/file.yaml"))); got != "inside" || !slices.Equal(tree.Aliases("real/file.yaml"), []string{"alias/file.yaml"}) {
			t.Errorf("through a symlink: %q, aliases %v", got, tree.Aliases("real/file.yaml"))
		}
		if _, err := tree.ReadFile("real/none.yaml"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing file gives %v", err)
		}
	}
	if _, err := committed.ReadFile("vendor/base/kustomization.yaml"); err == nil || !strings.Contains(err.Error(), "submodule") {
		t.Errorf("a submodule's file gives %v", err)
	}
}

func TestGitRunsNothingThatTheRepositoryNames(t *testing.T) {
	r := testrepo.New(t)
	r.Write(".gitattributes", "*.yaml filter=spy\n")
	r.Write("a.yaml", "one")
	r.Commit()
	trace := r.Path("../ran")
	r.Git("config", "filter.spy.clean", "touch "+trace+"; cat")
	r.Git("config", "core.fsmonitor", "touch "+trace+"; true")
	// An index no newer than the file makes git compare contents, through the filter.
	info := must(os.Stat(r.Path("a.yaml")))
	if err := os.Chtimes(r.Path(".git/index"), info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}

	must(open(t, r.Dir).WorkingTree(t.Context()))
	if _, err := os.Stat(trace); err == nil {
		t.Fatal("git ran the filter or the monitor")
	}
	r.Git("status")
	if _, err := os.Stat(trace); err != nil {
		t.Fatal("plain git does not run them either, so this test shows nothing")
	}
}

func TestEveryLayoutOfRepository(t *testing.T) {
	r := testrepo.New(t)
	r.Write("a.yaml", "one")
	r.Commit()
	r.Write("a.yaml", "two")
	r.Commit()
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Git("worktree", "add", "-q", "--detach", "../linked")
	layouts := map[string][]string{"bare": {"--bare"}, "shallow": {"--depth=1"}, "partial": {"--filter=blob:none", "--no-checkout"}, "alternates": {"--reference", r.Dir}}
	for name, flags := range layouts {
		r.Git(slices.Concat([]string{"clone", "-q"}, flags, []string{"file://" + r.Dir, "../" + name})...)
	}
	for _, name := range []string{"linked", "bare", "shallow", "partial", "alternates"} {
		repo := open(t, r.Path("../"+name))
		if got := string(must(must(repo.Tree(t.Context(), must(repo.Commit(t.Context(), "HEAD")))).ReadFile("a.yaml"))); got != "two" {
			t.Errorf("%s: read %q", name, got)
		}
	}
	if _, err := open(t, r.Path("../shallow")).Commit(t.Context(), "HEAD^"); err == nil || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("the parent in a shallow clone gives %v", err)
	}
}

func TestAnAbsentBlobVoidsWhatWasReadOfAPartialClone(t *testing.T) {
	r := testrepo.New(t)
	r.Write("a.yaml", "a")
	r.Write("b.yaml", "b")
	r.Write("c.yaml", "c")
	commit, id := r.Commit(), r.Git("rev-parse", "HEAD:b.yaml")
	if err := os.Remove(filepath.Join(r.Dir, ".git/objects", id[:2], id[2:])); err != nil {
		t.Fatal(err)
	}
	for _, promised := range []bool{false, true} {
		if promised {
			r.Git("config", "remote.origin.url", r.Path("../gone"))
			r.Git("config", "remote.origin.promisor", "true")
		}
		repo := open(t, r.Dir)
		tree := must(repo.Tree(t.Context(), commit))
		if must(tree.ReadFile("a.yaml")); repo.Err() != nil {
			t.Errorf("promised %v: a blob that nobody wants gives %v", promised, repo.Err())
		}
		tree.Prefetch(tree.Find(".", nil))
		if _, err := tree.ReadFile("b.yaml"); !errors.Is(err, ErrUnreadable) || strings.Contains(fmt.Sprint(repo.Err()), "`b.yaml`") != promised {
			t.Errorf("promised %v: the absent blob gives %v", promised, err)
		}
		if _, err := tree.ReadFile("c.yaml"); !promised && err != nil {
			t.Errorf("the blob after the absent one gives %v", err)
		}
	}
}

func TestLinesAreFollowedThroughEditsAndRenames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var before, after []string
		for i := range 30 {
			line := fmt.Sprint("line ", i)
			before = append(before, line)
			switch random.IntN(12) {
			case 0:
			case 1:
				after = append(after, fmt.Sprint("new ", i), line)
			default:
				after = append(after, line)
			}
		}
		change := Compare(Memory(map[string][]byte{"old.yaml": []byte(strings.Join(before, "\n"))}), Memory(map[string][]byte{"new.yml": []byte(strings.Join(after, "\r\n"))}))
		for i, line := range before {
			r, ok := change.Follow(source.At("old.yaml", i+1))
			kept := slices.Contains(after, line)
			if !ok || r.File != "new.yml" || kept && after[r.Line-1] != line || change.Rewritten(source.At("old.yaml", i+1)) == kept {
				t.Fatalf("%q (kept: %v) is followed to %v in %q", line, kept, r, after)
			}
		}
		for i, line := range after {
			if _, touched := change.Touched(source.At("new.yml", i+1)); touched != strings.HasPrefix(line, "new") {
				t.Fatalf("%q: touched is %v", line, touched)
			}
		}
	}
}

func TestAroundClimbsToWhatAnOverlayNeeds(t *testing.T) {
	r := testrepo.New(t)
	r.Write("k8s/base/kustomization.yaml", "resources: []\n")
	r.Write("k8s/overlays/dev/kustomization.yaml", "resources:\n  - ../../base\n")
	if err := os.RemoveAll(r.Path(".git")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(r.Path("k8s/overlays/dev"))
	if scope := must(Around([]string{"."})); filepath.Base(scope.Root) != "k8s" || !slices.Equal(scope.Paths, []string{"overlays/dev"}) {
		t.Errorf("the scope is %s %v", scope.Root, scope.Paths)
	}
}

func TestADerivedListingIsTheListedOne(t *testing.T) {
	r, random := testrepo.New(t), rand.New(rand.NewPCG(3, 4))
	names := []string{"a", "a/b", "a.b", "a-b/c", "a/b/c", "b", "설정"}
	var commits []string
	for range 12 {
		for range 3 {
			name := names[random.IntN(len(names))]
			for _, inTheWay := range names {
				if info, err := os.Lstat(r.Path(inTheWay)); err == nil && (inTheWay == name || Within(inTheWay, name) && !info.IsDir()) {
					_ = os.RemoveAll(r.Path(inTheWay))
				}
			}
			if r.Write(name, fmt.Sprint(random.Int())); random.IntN(3) == 0 {
				_ = os.Remove(r.Path(name))
				link(t, "elsewhere", r.Path(name))
			}
		}
		commits = append(commits, r.Commit())
	}
	repo := open(t, r.Dir)
	for _, commit := range commits {
		_, derived, err := repo.Trees(t.Context(), commits[random.IntN(len(commits))], commit)
		if listed := must(repo.Tree(t.Context(), commit)); err != nil || !slices.Equal(derived.entries, listed.entries) {
			t.Fatalf("derived %v, listed %v: %v", derived, listed.entries, err)
		}
	}
}
