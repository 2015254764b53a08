package render

import (
	"fmt"

	"github.com/planreview/planreview/internal/report"
)

const maxOpenSetup = 5

// setupSentence says what the change does to the review itself, and whether this review follows it.
func setupSentence(c report.SetupChange) string {
	switch {
	case c.Problem != "":
		return "This change " + c.Message + ". It does not work: " + c.Problem + "."
	case !c.Applied:
		return "This change " + c.Message + ". That takes effect once it is merged."
	case c.Kind == report.SetupWaiver:
		return "This change " + c.Message + "."
	default:
		return "This change " + c.Message + ". This review already follows that."
	}
}

func waiverSentence(w report.Waiver) string {
	if w.Expires != "" {
		return fmt.Sprintf("%s (until %s)", w.Reason, w.Expires)
	}
	return w.Reason
}

// teamHeadline keeps a review that passes only through a waiver from reading like a clean one.
func teamHeadline(r *report.Report) string {
	waived := ""
	if len(r.Waived) > 0 {
		waived = fmt.Sprintf("%d waived", len(r.Waived))
	}
	return join(" · ", waived, counted(len(r.Setup), "setup change"))
}

func (m markdown) setup() []section {
	var units []string
	for _, c := range m.Setup {
		units = append(units, "> 🔧 "+Inline(setupSentence(c))+" · "+m.place(c.Place)+"\n\n")
	}
	return split(section{units: units, noun: "setup change"}, maxOpenSetup, func(rest []string) section {
		return fold(fmt.Sprintf("%d more setup changes", len(rest)), "setup change", rest)
	})
}

func (m markdown) waived() []section {
	var units []string
	for _, w := range m.Waived {
		head := join(" · ", "- "+icon(w.Severity)+" "+Inline(w.Title), m.place(w.Place), code(w.Rule))
		units = append(units, head+"\n  Waived at "+m.place(w.Waiver.Place)+": "+Inline(waiverSentence(w.Waiver))+"\n")
	}
	return []section{fold(fmt.Sprintf("%d waived", len(units)), "waived finding", units)}
}

func (t *terminal) team(r *report.Report) {
	for _, w := range r.Waived {
		t.header(w.Finding, "waived", faint)
		t.line("    %s %s", t.paint(faint, t.place(w.Waiver.Place)+":"), t.inline(waiverSentence(w.Waiver)))
	}
	t.gap(len(r.Waived))
	for _, c := range r.Setup {
		t.line("%s %s %s", t.paint(bold, t.place(c.Place)+":"), t.paint(blue, string(c.Kind)+":"), t.inline(setupSentence(c)))
	}
	t.gap(len(r.Setup))
}
