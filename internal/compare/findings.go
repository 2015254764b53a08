package compare

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/tree"
)

const (
	maxConsequences = 5
	maxRelated      = 12
)

// Findings places each sighting on an authored line, and makes one finding of all that share a cause.
// The gravest come first.
func Findings(change *tree.Change, sightings []Sighting, scrub func(string) string) []report.Finding {
	// A finding joins the group of any earlier one with which it shares a line, or a group that its rule names.
	type cause struct {
		family, name string
		place        report.Place
		note         bool
	}
	type placed struct {
		report.Finding
		causes []cause
		// effectOf holds the rejected field that explains it, if there is one.
		effectOf []cause
	}
	all := make([]placed, len(sightings))
	for i, s := range sightings {
		f := finding(change, s, scrub)
		line := cause{family: f.Family(), name: s.Cause, place: f.Place, note: f.Severity == report.Note}
		// Findings that have no line all sit on their target, which is no sign of one cause.
		if _, located := locate(change, s.At, s.AtBase); !located {
			line.name = f.Fingerprint
		}
		if all[i] = (placed{Finding: f, causes: []cause{line}}); s.Group != "" {
			all[i].causes = append(all[i].causes, cause{family: line.family, name: s.Unit.Path + "\x00" + s.Group, note: line.note})
		}
	}
	for j, field := range sightings {
		for i := 0; field.fault == model.UnknownField && i < len(sightings); i++ {
			if all[i].effectOf == nil && all[i].Severity != report.Note && followsFrom(sightings[i], field) {
				all[i].effectOf = all[j].causes[:1]
			}
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), len(a.effectOf)-len(b.effectOf), cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule))
	})
	var groups [][]report.Finding
	groupOf := map[cause]int{}
	for _, p := range all {
		group := len(groups)
		// Whatever else a line that does not build causes is part of that fault.
		rejected := cause{family: "build", name: p.causes[0].name, place: p.Place}
		for _, c := range slices.Concat([]cause{rejected}, p.effectOf, p.causes) {
			if earlier, ok := groupOf[c]; ok && (c != rejected || p.Family() != "secret" && p.Severity != report.Note) {
				group = min(group, earlier)
			}
		}
		if group == len(groups) {
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], p.Finding)
		for _, c := range p.causes {
			groupOf[c] = group
		}
	}

	findings, used := []report.Finding{}, map[string]int{}
	for _, group := range groups {
		f := merge(group)
		if used[f.Fingerprint]++; used[f.Fingerprint] > 1 {
			f.Fingerprint += fmt.Sprintf("-%d", used[f.Fingerprint])
		}
		findings = append(findings, f)
	}
	return findings
}

// followsFrom reports whether a verdict is about what a misspelt or misplaced field leaves unset, beside or around it.
func followsFrom(s, field Sighting) bool {
	family, _, _ := strings.Cut(s.Rule, "/")
	if s.Unit.Path != field.Unit.Path || s.At.Object != field.At.Object || !slices.Contains([]string{"port", "ops", "breaking", "ref"}, family) {
		return false
	}
	parent := field.At.Path[:max(0, len(field.At.Path)-1)]
	return len(s.At.Path) > 0 && (parent.HasPrefix(s.At.Path...) || s.At.Path.HasPrefix(parent...) && len(s.At.Path) <= len(parent)+2)
}

// merge tells the first finding in full, and the others as further consequences of its cause.
func merge(group []report.Finding) report.Finding {
	f, more := group[0], 0
	told := []string{f.Fingerprint, f.Title + f.Detail}
	f.Related = []report.Related{}
	for _, other := range group {
		f.Targets, f.Variants = append(f.Targets, other.Targets...), append(f.Variants, other.Variants...)
		for _, related := range append([]report.Related{{Place: other.Place, Message: other.Title + "."}}, other.Related...) {
			if len(f.Related) < maxRelated && related.Place != f.Place && !slices.ContainsFunc(f.Related, func(r report.Related) bool { return r.Place == related.Place }) {
				f.Related = append(f.Related, related)
			}
		}
		if slices.Contains(told, other.Fingerprint) || slices.Contains(told, other.Title+other.Detail) {
			continue
		}
		told = append(told, other.Fingerprint, other.Title+other.Detail)
		if f.Suggestion = ""; len(told) > 2*maxConsequences {
			more++
		} else if other.Title == f.Title {
			f.Detail += "\n" + other.Detail
		} else {
			f.Detail += "\n" + strings.TrimSpace("Also: "+other.Title+". "+other.Detail)
		}
	}
	if more > 0 {
		f.Detail += fmt.Sprintf("\nAnd %d more with the same cause.", more)
	}
	slices.Sort(f.Targets)
	f.Targets, f.Variants = slices.Compact(f.Targets), append([]string{}, slices.Compact(slices.Sorted(slices.Values(f.Variants)))...)
	f.Detail = strings.TrimSpace(f.Detail)
	f.Message = strings.TrimSpace(f.Title + ". " + strings.ReplaceAll(f.Detail, "\n", " "))
	return f
}

func finding(change *tree.Change, s Sighting, scrub func(string) string) report.Finding {
	f := report.Finding{
		Rule: s.Rule, Severity: s.Severity, Title: scrub(s.Title), Detail: scrub(s.Detail), Fix: scrub(s.Fix),
		Snippet: scrub(s.Snippet), Targets: []string{s.Unit.Path},
	}
	if address, err := strconv.Unquote(s.Key); err == nil && strings.HasSuffix(s.Rule, "/data-loss") {
		f.Destroys = scrub(address)
	}
	if s.Unit.Variant != "" {
		f.Variants = []string{scrub(s.Unit.FullVariant())}
	}
	own, ok := locate(change, s.At, s.AtBase)
	if !ok {
		own = report.Place{File: s.Unit.Path, Line: 1, NoSource: s.Unit.Kind == model.PlanFile && !change.Head.IsFile(s.Unit.Path)}
	}
	f.Place = own
	if !s.AtBase {
		for _, at := range causes(s.Verdict) {
			if line, touched := touchedLine(change, at); touched {
				f.Place = report.Place{File: line.File, Line: line.Line}
				break
			}
		}
	}
	if _, touched := touchedLine(change, s.At); f.Place != own && !touched {
		f.Related = append(f.Related, report.Related{Place: own, Message: "The fault shows here."})
	} else if s.Replace[0] != "" && !s.AtBase {
		f.Suggestion = suggestion(change.Head, f.Place, s.Replace, scrub)
	}
	if !s.AtBase && !f.AtBase {
		f.Line = lineWithin(change, s.Verdict, f.Place)
	}
	for _, evidence := range s.Related {
		if place, ok := locate(change, evidence.At, s.AtBase); ok && place != f.Place {
			f.Related = append(f.Related, report.Related{Place: place, Message: scrub(evidence.Message)})
		}
	}

	f.Fingerprint = fingerprint(change, s.Verdict)
	return f
}

// fingerprint adds the object's file to the identity, which tells apart objects of one name.
// It takes the file's name at the base, which outlasts any rename in the change.
func fingerprint(change *tree.Change, v policy.Verdict) string {
	return digest(change, v.At, identity(v))
}

func digest(change *tree.Change, at policy.Place, identity string) string {
	home := ""
	if lines := authored(change, model.Site{Object: at.Object}, at.Before); len(lines) > 0 {
		old, _ := change.OldName(lines[0].File)
		home = cmp.Or(old, lines[0].File)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(home+"\x00"+identity)))[:16]
}

// suggestion returns a line with a replacement made, unless that is ambiguous or would repeat a secret.
func suggestion(head *tree.Tree, at report.Place, replace [2]string, scrub func(string) string) string {
	text, _ := head.Text(at.File)
	lines := strings.Split(string(text), "\n")
	if at.Line > len(lines) || strings.Count(lines[at.Line-1], replace[0]) != 1 {
		return ""
	}
	line := strings.Replace(lines[at.Line-1], replace[0], replace[1], 1)
	if masked, _ := secret.NewMasker().Text(line); masked != line || secret.NewMasker().Conceal("", line) != line || scrub(line) != line {
		return ""
	}
	return line
}
