package render

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/planreview/planreview/internal/report"
)

// quoting returns a report that has a text from the repository in every field.
func quoting(text string) *report.Report {
	r := report.New()
	f := report.Finding{Rule: "ref/missing", Severity: report.Error, Title: "A " + tick(text) + text, Detail: text, Fix: text, Snippet: text, Targets: []string{text, "b"}}
	f.File, f.Line, f.Message = text, 1, text
	note := f
	note.Severity = report.Note
	r.Findings, r.Fixed, r.Targets = []report.Finding{f, note}, []report.Finding{f}, []string{text}
	r.Images = []report.Image{{Target: text, From: "a:" + text, To: "a:" + text + "2", Change: "other"}}
	r.Objects = []report.Object{{Target: text, Kind: text, Name: text, Action: "update", Fields: []report.Field{{Path: text, From: text, To: text}}}}
	r.Skipped = []report.Skip{{Target: text, Reason: text}}
	return r
}

var (
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	live        = regexp.MustCompile(`@octocat|#12\b|GH-12|:tada:|<a |<img|<!--|<script|<h1|<h2`)
)

func checkStaysText(t *testing.T, text string) {
	t.Helper()
	comment := Markdown(quoting(text), Options{})
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(comment), &page); err != nil {
		t.Fatal(err)
	}
	prose := codeElement.ReplaceAllString(page.String(), "")
	if found := live.FindString(prose); found != "" {
		t.Fatalf("%q makes %q live in:\n%s", text, found, comment)
	}
	for tag, want := range map[string]int{"<details>": 2, "</details>": 2, "<td>": 4, "<h3>": 1} {
		if got := strings.Count(prose, tag); got != want {
			t.Fatalf("%q leaves %d of %s, want %d, in:\n%s", text, got, tag, want, comment)
		}
	}
	if plain := Text(quoting(text), Options{}); strings.ContainsAny(plain, "\x1b\r") {
		t.Fatalf("%q reaches the terminal: %q", text, plain)
	}
}

func TestRepositoryTextStaysText(t *testing.T) {
	pieces := []string{
		"@octocat", "#12", "GH-12", ":tada:", "https://example.com", "www.example.com", "[a](b)", "![a](b)", "</details>", "<details>", "<!--", "<script>",
		"`", "``", "```", "~~~", "|", `\`, `\|`, "\n", "\n\n", "\r", "# ", "---", "===", "**", " ", "    ", "&#64;octocat", "\x1b[2J", "a",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 1500 {
		var text strings.Builder
		for range 1 + random.IntN(5) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkStaysText(t, text.String())
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("`@octocat | </details>")
	f.Fuzz(checkStaysText)
}

func TestOverBudgetWholeUnitsGoFromTheBottom(t *testing.T) {
	r := report.New()
	for i := range 400 {
		name := fmt.Sprint("설정-", i)
		r.Findings = append(r.Findings, report.Finding{Rule: "ref/key", Severity: report.Error, Title: name, Message: name, Detail: strings.Repeat("x", 100)})
		r.Objects = append(r.Objects, report.Object{Target: "dev", Kind: "ConfigMap", Name: name, Action: "update", Fields: []report.Field{{Path: "data", To: name}}})
	}
	for _, budget := range []int{2000, 30_000, CommentBudget} {
		comment := Markdown(r, Options{Budget: budget, FullReportURL: "https://example.com/run"})
		notice, _, _ := strings.Cut(comment, "<details>")
		switch {
		case len(comment) > budget:
			t.Errorf("%d bytes, for a budget of %d", len(comment), budget)
		case !strings.Contains(notice, "Left out to fit") || !strings.Contains(notice, "manifest diffs") || !strings.Contains(notice, "**설정-0**"):
			t.Errorf("the first finding and the notice must stand outside any fold:\n%s", notice)
		case strings.Count(comment, "<details>") != strings.Count(comment, "</details>") || strings.Count(comment, "```")%2 != 0:
			t.Errorf("a budget of %d leaves a fold or a fence open", budget)
		}
	}
}

func TestOnlyAFileOfTheRepositoryIsLinked(t *testing.T) {
	for _, noSource := range []bool{false, true} {
		r := report.New()
		r.Head, r.Findings = "4be1c07", []report.Finding{{Rule: "plan/data-loss", Severity: report.Error, Place: report.Place{File: "prod", Line: 1, NoSource: noSource}}}
		if text := Markdown(r, Options{RepositoryURL: "https://example.com/a/b"}); strings.Contains(text, "/blob/4be1c07/prod") == noSource {
			t.Errorf("with NoSource %v, the comment is\n%s", noSource, text)
		}
	}
}
