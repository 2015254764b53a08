package cli

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/testrepo"
)

const testdata = "../../testdata"

var update = flag.Bool("update", false, "rewrite the want section of each case")

// TestCases runs every testdata/*/*.txtar outside trees/. testdata/README.md describes the format.
func TestCases(t *testing.T) {
	files, err := filepath.Glob(testdata + "/*/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		if group := filepath.Base(filepath.Dir(file)); group != "trees" {
			t.Run(group+"/"+strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
				t.Parallel()
				runCase(t, file)
			})
		}
	}
}

type testCase struct{ *txtar.Archive }

func readCase(t testing.TB, file string) testCase {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return testCase{archive}
}

// settings returns the values of the header lines that start with "name: ".
func (c testCase) settings(name string) []string {
	var values []string
	for line := range strings.Lines(string(c.Comment)) {
		if value, ok := strings.CutPrefix(line, name+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// apply writes the sections under side/, and makes the edits under side-edit/.
func (c testCase) apply(repo *testrepo.Repo, side string) {
	for _, file := range c.Files {
		if name, ok := strings.CutPrefix(file.Name, side+"/"); ok {
			repo.Write(name, string(file.Data))
		}
		if name, ok := strings.CutPrefix(file.Name, side+"-edit/"); ok {
			for hunk := range strings.SplitSeq(string(file.Data), "@@\n") {
				repo.Edit(name, hunkSide(hunk, '+'), hunkSide(hunk, '-'))
			}
		}
	}
}

// hunkSide returns the text of a hunk without the lines that start with drop.
func hunkSide(hunk string, drop byte) string {
	var b strings.Builder
	for line := range strings.Lines(hunk) {
		if line == "\n" {
			b.WriteString(line)
		} else if line[0] != drop {
			b.WriteString(line[1:])
		}
	}
	return b.String()
}

// lay commits the base on main and the head on a branch.
func (c testCase) lay(t testing.TB) *testrepo.Repo {
	t.Helper()
	repo := testrepo.New(t)
	repo.Git("remote", "add", "origin", "https://github.com/example/shop.git")
	for _, name := range c.settings("tree") {
		for _, file := range readCase(t, testdata+"/trees/"+name+".txtar").Files {
			repo.Write(file.Name, string(file.Data))
		}
	}
	c.apply(repo, "base")
	repo.Commit()
	repo.Git("checkout", "-q", "-b", "change")
	for _, move := range c.settings("move") {
		repo.Git(append([]string{"mv"}, strings.Fields(move)...)...)
	}
	for _, name := range c.settings("delete") {
		repo.Git("rm", "-rq", name)
	}
	c.apply(repo, "head")
	repo.Commit()
	return repo
}

var (
	progressLine = regexp.MustCompile(`(?m)^planreview: \w+ \d+/\d+\n`)
	// Each new rule would otherwise outdate every case.
	ruleCount = regexp.MustCompile(`(\()\d+( rules on )|("rules": )\d+`)
)

func runCase(t *testing.T, file string) {
	c := readCase(t, file)
	repo := c.lay(t)
	stdin := ""
	for _, section := range c.Files {
		if name, ok := strings.CutPrefix(section.Name, "outside/"); ok {
			repo.Write("../"+name, string(section.Data))
		} else if section.Name == "stdin" {
			stdin = string(section.Data)
		}
	}
	data, _ := filepath.Abs(testdata)
	run := func(args ...string) outcome {
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$TESTDATA", data)
		}
		cmd := program(t, repo.Dir, args...)
		cmd.Stdin = strings.NewReader(stdin)
		return finish(t, cmd)
	}

	commands := c.settings("run")
	if len(commands) == 0 {
		commands = []string{"review"}
	}
	var transcript strings.Builder
	for _, command := range commands {
		out := run(strings.Fields(command)...)
		fmt.Fprintf(&transcript, "$ planreview %s\n%s%s[exit %d]\n", command, out.stdout, progressLine.ReplaceAllString(out.stderr, ""), out.status)
	}
	if secrets := c.settings("hide"); len(secrets) > 0 {
		for _, format := range render.Formats() {
			out := run(append(strings.Fields(commands[0]), "--format", format)...)
			for _, secret := range secrets {
				if all := out.stdout + out.stderr; strings.Contains(all, secret) || strings.Contains(all, base64.StdEncoding.EncodeToString([]byte(secret))) {
					t.Errorf("the %s output shows %s", format, secret)
				}
			}
		}
	}
	c.check(t, file, ruleCount.ReplaceAllString(strings.ReplaceAll(transcript.String(), data, "$TESTDATA"), "${1}${3}N${2}"))
}

func (c testCase) check(t *testing.T, file, got string) {
	t.Helper()
	i := slices.IndexFunc(c.Files, func(f txtar.File) bool { return f.Name == "want" })
	if i < 0 {
		i, c.Files = len(c.Files), append(c.Files, txtar.File{Name: "want"})
	}
	switch want := string(c.Files[i].Data); {
	case got == want:
	case *update:
		c.Files[i].Data = []byte(got)
		if err := os.WriteFile(file, txtar.Format(c.Archive), 0o600); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("the output differs; if the new one is right, run `make golden`\n%s", udiff.Unified("want", "got", want, got))
	}
}
