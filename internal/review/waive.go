package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// waivers finds the waivers of one run: in the settings, in comments and in annotations.
type waivers struct {
	*run
	now      time.Time
	comments map[string]config.Comments
	// annotated are the annotations that the change brings.
	annotated []config.Waiver
}

// candidate is a waiver within reach of a finding.
type candidate struct {
	config.Waiver
	inline, isNew, atBase bool
}

// conclude turns sightings into the report's findings as the team has set things up:
// each is left out, waived, or told with the severity that the settings give it.
func (r *run) conclude(ctx context.Context, out *report.Report, pairs []*model.Pair, added, fixed []compare.Sighting) {
	w := &waivers{run: r, now: time.Now(), comments: map[string]config.Comments{}, annotated: r.newAnnotations(pairs)}
	var open []compare.Sighting
	var order []report.Waiver
	waived := map[report.Waiver][]compare.Sighting{}
	for _, s := range added {
		f, wanted := w.wanted(&s)
		if !wanted {
			continue
		}
		waiver := w.waiverOf(&s, f)
		if waiver == nil {
			open = append(open, s)
			continue
		}
		if waived[*waiver] == nil {
			order = append(order, *waiver)
		}
		waived[*waiver] = append(waived[*waiver], s)
	}
	var mended []compare.Sighting
	for _, s := range fixed {
		if _, wanted := w.wanted(&s); wanted && s.Exception == nil {
			mended = append(mended, s)
		}
	}

	out.Findings, out.Fixed = compare.Findings(r.Change, open, r.message), compare.Findings(r.Change, mended, r.message)
	for _, waiver := range order {
		for _, f := range compare.Findings(r.Change, waived[waiver], r.message) {
			out.Waived = append(out.Waived, report.Waived{Finding: f, Waiver: waiver})
		}
	}
	for _, c := range slices.Concat(r.setupChanges(ctx), w.announcements(pairs)) {
		c.Message, c.Problem = r.withoutSecrets(c.Message), r.withoutSecrets(c.Problem)
		out.Setup = append(out.Setup, c)
	}
	out.FailOn, out.FailOnNotReviewed = cmp.Or(r.Settings.FailOn, out.FailOn), r.Settings.FailOnNotReviewed
	for _, skip := range r.setup.Team.Skips {
		skip.Reason = r.withoutSecrets(skip.Reason)
		out.Skipped = append(out.Skipped, skip)
	}
	for _, p := range pairs {
		if name := r.setup.Settings.Discovery.NamedEnvironment(p.Unit().Path); name != "" && p.Part <= model.Partner {
			if out.Environments == nil {
				out.Environments = map[string]string{}
			}
			out.Environments[p.Unit().Path] = name
		}
	}
}

// withoutSecrets cleans a text that no loader has seen, such as a waiver's reason.
func (r *run) withoutSecrets(text string) string {
	masked, _ := r.secrets.Text(text)
	return r.message(masked)
}

// wanted gives a sighting the team's severity. It returns it as a finding of its own, and false when it is left out.
func (w *waivers) wanted(s *compare.Sighting) (report.Finding, bool) {
	settings, on := *w.setup.Settings, false
	if s.Severity, on = settings.Severity(s.Rule, s.Severity); !on {
		return report.Finding{}, false
	}
	if s.Unit.Kind == model.PlanFile {
		settings.Include = nil // A plan is asked for outright.
	}
	f := compare.Findings(w.Change, []compare.Sighting{*s}, func(text string) string { return text })[0]
	return f, settings.Covers(s.Unit.Path, f.File)
}

// waiverOf returns the waiver that holds for a sighting, or nil. One that was meant to and does not is told in the detail.
func (w *waivers) waiverOf(s *compare.Sighting, f report.Finding) *report.Waiver {
	if s.Exception != nil {
		return s.Exception
	}
	hint := ""
	for _, c := range w.around(s, f) {
		problem, matches := w.problem(c), config.MatchesRule(c.Rule, s.Rule)
		if matches && problem == "" {
			place := report.Place{File: c.At.File, Line: c.At.Line, AtBase: c.atBase}
			return &report.Waiver{Place: place, Reason: w.withoutSecrets(c.Reason), Expires: c.Expires, New: c.isNew}
		}
		if hint == "" && (matches || c.inline && config.UnknownRule(c.Rule, w.setup.RuleIDs) != "") {
			hint = fmt.Sprintf("The waiver at `%s` does not hold: %s.", c.At, w.withoutSecrets(problem))
		}
	}
	s.Detail = strings.TrimSpace(s.Detail + " " + hint)
	return nil
}

// around returns the waivers within reach of a sighting, whatever their rule, the nearest first.
func (w *waivers) around(s *compare.Sighting, f report.Finding) []candidate {
	var lines []source.Range
	if !f.AtBase {
		lines = append(lines, source.At(f.File, f.Line))
	}
	if !s.At.Before {
		lines = append(lines, s.At.Locate()...)
	}
	var found []candidate
	for _, line := range lines {
		for _, comment := range w.commentsIn(line.File).Over(line.Line) {
			found = append(found, candidate{Waiver: comment, inline: true, isNew: w.isNewComment(comment)})
		}
	}
	for _, annotation := range config.Annotated(s.At.Object) {
		isNew := !s.At.Before && slices.ContainsFunc(w.annotated, sameAs(annotation))
		found = append(found, candidate{Waiver: annotation, inline: true, isNew: isNew, atBase: s.At.Before})
	}
	// A waiver may name the link through which its target reads the file.
	links := slices.DeleteFunc(w.Change.Head.Aliases(f.File), func(name string) bool { return !tree.Within(s.Unit.Path, name) })
	formers := sync.OnceValue(func() []compare.Former { return compare.Formers(w.Change, *s) })
	for _, entry := range w.setup.Settings.Waivers {
		selected := func(was compare.Former) bool { return entry.Selects(was.Target, f.File, was.Fingerprint, was.Object) }
		under := func(file string) bool { return entry.Selects(s.Unit.Path, file, f.Fingerprint, s.At.Object) }
		if under(f.File) || slices.ContainsFunc(links, under) || slices.ContainsFunc(formers(), selected) {
			found = append(found, candidate{Waiver: entry, isNew: w.isNewEntry(entry)})
		}
	}
	return found
}

func sameAs(a config.Waiver) func(config.Waiver) bool {
	return func(b config.Waiver) bool { return a.At == b.At && a.Same(b) }
}

// problem returns a clause that says why a waiver does not hold, or "".
func (w *waivers) problem(c candidate) string {
	switch mode := w.setup.Settings.InlineWaivers; {
	case c.inline && mode == config.InlineNever:
		return "the settings allow no inline waivers"
	case c.Problem(w.now) != "":
		return c.Problem(w.now)
	case c.inline && c.isNew && mode == config.InlineMerged && config.UnknownRule(c.Rule, w.setup.RuleIDs) == "":
		return untilMerged
	default:
		return config.UnknownRule(c.Rule, w.setup.RuleIDs)
	}
}

const untilMerged = "the settings count an inline waiver only once it is merged"

func (w *waivers) commentsIn(file string) config.Comments {
	if _, read := w.comments[file]; !read {
		text, _ := w.Change.Head.Text(file) // A file that cannot be read waives nothing.
		w.comments[file] = config.ReadComments(file, text)
	}
	return w.comments[file]
}

// isNewComment is false for a waiver whose line is only edited around it, as by an image bump.
func (w *waivers) isNewComment(comment config.Waiver) bool {
	if _, touched := w.Change.Touched(comment.At); w.Linting || !touched {
		return false
	}
	old, _ := w.Change.OldName(comment.At.File)
	text, _ := w.Change.Base.Text(old) // A new file has no text there.
	return !slices.ContainsFunc(config.ReadComments(old, text).All, func(before config.Waiver) bool {
		before.At, _ = w.Change.Follow(before.At)
		return sameAs(comment)(before)
	})
}

func (w *waivers) isNewEntry(entry config.Waiver) bool {
	if w.Linting || !w.trustsHead || !w.Change.Changed(entry.At.File) {
		return false
	}
	before, err := config.Read(w.Change.Base)
	return err != nil || !before.Has(entry)
}

func (r *run) newAnnotations(pairs []*model.Pair) []config.Waiver {
	var fresh []config.Waiver
	for _, p := range pairs {
		for _, c := range p.Changes.Objects {
			for _, annotation := range config.Annotated(c.After) {
				// An object that is only new to this target may have had its annotation all along.
				_, touched := r.Change.Touched(annotation.At)
				if (c.Action != model.Create || touched) && !slices.ContainsFunc(config.Annotated(c.Before), annotation.Same) &&
					!slices.ContainsFunc(fresh, sameAs(annotation)) {
					fresh = append(fresh, annotation)
				}
			}
		}
	}
	return fresh
}

// announcements points out each inline waiver that the change brings, also one that waives nothing yet.
func (w *waivers) announcements(pairs []*model.Pair) []report.SetupChange {
	if w.Linting {
		return nil
	}
	for _, p := range pairs {
		for _, file := range cmp.Or(p.After, &model.Target{}).Files {
			if w.Change.Changed(file) {
				w.commentsIn(file)
			}
		}
	}
	fresh := slices.Clone(w.annotated)
	for _, file := range slices.Sorted(maps.Keys(w.comments)) {
		fresh = append(fresh, slices.DeleteFunc(slices.Clone(w.comments[file].All), func(c config.Waiver) bool { return !w.isNewComment(c) })...)
	}
	changes := make([]report.SetupChange, len(fresh))
	for i, waiver := range fresh {
		problem := w.problem(candidate{Waiver: waiver, inline: true, isNew: true})
		changes[i] = report.SetupChange{
			Kind: report.SetupWaiver, Place: report.Place{File: waiver.At.File, Line: waiver.At.Line}, Message: waiver.Announcement(), Applied: problem == "",
		}
		if problem != untilMerged {
			changes[i].Problem = problem
		}
	}
	return changes
}
