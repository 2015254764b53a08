package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/planreview/planreview/internal/testrepo"
)

const top = "../.."

// step is a marked example: a fenced block, a hidden line, or an output between two comments.
var step = regexp.MustCompile("(?ms)^```(?P<language>\\w+) (?:file=(?P<file>\\S+)|test)\n(?P<body>.*?)^```$" +
	`|^<!-- (?:tree: (?P<tree>\S+)|\$ (?P<hidden>[^\n]*?)) -->$` +
	`|^<!-- output of: (?P<command>[^\n]*?) -->\n(?P<output>.*?)^<!-- end of output -->$`)

func pages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob(top + "/docs/*.md")
	readme, _ := filepath.Glob(top + "/README.md")
	if err != nil || len(found) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(found, readme...)
}

// TestDocs follows each page's examples from top to bottom, in a repository of the page's own.
// docs/contributing.md describes the marks.
func TestDocs(t *testing.T) {
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			if step.Match(text) {
				r := newReader(t)
				matchesFile(t, page, step.ReplaceAllStringFunc(string(text), r.follow))
			}
		})
	}
}

// matchesFile fails unless a file holds a text. Under -update it writes the text instead.
func matchesFile(t *testing.T, file, text string) {
	t.Helper()
	have, _ := os.ReadFile(file)
	switch {
	case string(have) == text:
	case *update:
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s is out of date; if the new text is right, run `make golden`\n%s", file, udiff.Unified("have", "want", string(have), text))
	}
}

// reader does what a page tells its reader to.
type reader struct {
	t    *testing.T
	repo *testrepo.Repo
	env  []string
}

func newReader(t *testing.T) *reader {
	t.Helper()
	self, bin := program(t, ""), t.TempDir()
	if err := os.Symlink(self.Path, filepath.Join(bin, "planreview")); err != nil {
		t.Fatal(err)
	}
	data, _ := filepath.Abs(testdata)
	env := append(self.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "TESTDATA="+data, "GIT_CONFIG_GLOBAL="+os.DevNull) //nolint:gocritic // self is not used again.
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		env = append(env, role+"NAME=test", role+"EMAIL=test@example.com", role+"DATE=2026-01-01T00:00:00Z")
	}
	return &reader{t, testrepo.New(t), env}
}

func (r *reader) run(command string) outcome {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", "exec 2>&1; "+command)
	cmd.Dir, cmd.Env = r.repo.Dir, r.env
	out := finish(r.t, cmd)
	out.stdout = progressLine.ReplaceAllString(out.stdout, "")
	return out
}

// follow takes one step, and returns it with the outputs that it really gives.
func (r *reader) follow(written string) string {
	match := step.FindStringSubmatch(written)
	part := func(name string) string { return match[step.SubexpIndex(name)] }
	switch body := part("body"); {
	case part("tree") != "":
		for _, file := range readCase(r.t, testdata+"/trees/"+part("tree")+".txtar").Files {
			r.repo.Write(file.Name, string(file.Data))
		}
		r.repo.Commit()
	case part("hidden") != "":
		if out := r.run(part("hidden")); out.status != 0 {
			r.t.Fatalf("%s exits %d:\n%s", part("hidden"), out.status, out.stdout)
		}
	case part("command") != "":
		return fmt.Sprintf("<!-- output of: %s -->\n%s<!-- end of output -->", part("command"), r.shown(part("command"), part("output")))
	case part("language") == "diff":
		r.repo.Edit(part("file"), hunkSide(body, '+'), hunkSide(body, '-'))
	case part("file") != "":
		r.repo.Write(part("file"), body)
	default:
		written = "```" + part("language") + " test\n"
		for _, exchange := range regexp.MustCompile(`(?m)^\$ `).Split(body, -1)[1:] {
			command, output, _ := strings.Cut(exchange, "\n")
			written += "$ " + command + "\n" + r.shown(command, output)
		}
		written += "```"
	}
	return written
}

// shown returns the output that a page shows, if the command gives that, and otherwise what it does give.
// A line of three dots stands for any lines, and the number of rules may differ.
func (r *reader) shown(command, output string) string {
	got := r.run(command).stdout
	pattern := ""
	for line := range strings.Lines(ruleCount.ReplaceAllString(output, "${1}${3}N${2}")) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line)
		}
	}
	if regexp.MustCompile(`^` + pattern + `$`).MatchString(ruleCount.ReplaceAllString(got, "${1}${3}N${2}")) {
		return output
	}
	return got
}

// TestDocsLinks follows each link from a page to a file or a heading of the repository.
func TestDocsLinks(t *testing.T) {
	code, link := regexp.MustCompile("(?ms)^```.*?^```$|`[^`\n]*`"), regexp.MustCompile(`\]\(([\w./-]*)(#[^)]*)?\)`)
	for _, page := range pages(t) {
		text, _ := os.ReadFile(page)
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(string(text), "x"), -1) {
			file := page
			if match[1] != "" {
				file = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
				continue
			}
			linked, _ := os.ReadFile(file)
			found := match[2] == ""
			for line := range strings.Lines(string(linked)) {
				found = found || strings.HasPrefix(line, "#") && anchor(strings.TrimLeft(line, "#")) == match[2]
			}
			if !found {
				t.Errorf("%s links to %s%s, which is no heading", page, match[1], match[2])
			}
		}
	}
}

var notInAnchors = regexp.MustCompile(`[^\w -]`)

// anchor returns the fragment that GitHub gives a heading.
func anchor(heading string) string {
	return "#" + strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(strings.TrimSpace(heading)), ""), " ", "-")
}
