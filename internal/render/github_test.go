package render

import (
	"regexp"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/report"
)

func TestGitHubAnnotatesAlarmsOnTheHead(t *testing.T) {
	r := report.New()
	r.Findings = []report.Finding{
		{Rule: "port/target", Severity: report.Error, Message: "100% wrong.", Fix: "Mend it.", Place: report.Place{File: "a,b:c.yaml", Line: 3}},
		{Rule: "breaking/output", Severity: report.Warning, Message: "It is gone.", Place: report.Place{File: "out.tf", Line: 9, AtBase: true}},
		{Rule: "ops/limits", Severity: report.Note, Message: "Advice.", Place: report.Place{File: "a.yaml", Line: 1}},
	}
	want := "::error file=a%2Cb%3Ac.yaml,line=3,title=port/target::100%25 wrong.%0AMend it.\n" +
		"::warning title=breaking/output::It is gone.%0AIt was at out.tf:9 before this change.\n" +
		"planreview: 1 error, 1 warning\n"
	if got := GitHub(r, Options{}); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func FuzzGitHubWritesOnlyItsOwnCommands(f *testing.F) {
	f.Add("a\n::add-mask::b\r::x,line=1 ##[error]c ###[[")
	own := regexp.MustCompile(`^::error (file=[^:,\r\n]+,line=1,)?title=[^:,\r\n]*::[^\r\n]*\n::notice title=planreview::[^\r\n]*\nplanreview: [^\r\n]*\n$`)
	f.Fuzz(func(t *testing.T, text string) {
		r := report.New()
		r.Findings = []report.Finding{{Rule: text, Severity: report.Error, Message: text, Fix: text, Place: report.Place{File: text, Line: 1}}}
		r.Skipped = []report.Skip{{Target: text, Reason: text}}
		if got := GitHub(r, Options{}); !own.MatchString(got) || strings.Contains(got, "##[") {
			t.Errorf("got:\n%s", got)
		}
	})
}
