package compare

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// causes returns the sites that could be to blame for a verdict, its own first.
func causes(v policy.Verdict) []policy.Place {
	places := []policy.Place{v.At}
	for _, evidence := range v.Related {
		if !evidence.Context {
			places = append(places, evidence.At)
		}
	}
	return places
}

// authored returns the lines of the repository behind a site. What was fetched lies on the line that names it.
func authored(change *tree.Change, at model.Site, atBase bool) []source.Range {
	if atBase {
		return change.Head.Authored(change.Base.Authored(at.Locate())) // A partner is loaded from the head alone.
	}
	return change.Base.Authored(change.Head.Authored(at.Locate()))
}

// written is authored with each link followed to the file that people edit.
func written(change *tree.Change, at model.Site, atBase bool) []source.Range {
	lines, side := slices.Clone(authored(change, at, atBase)), change.Head
	if atBase {
		side = change.Base
	}
	for i, r := range lines {
		if file, err := side.Resolve(r.File); err == nil && r.File != "" && !change.Changed(r.File) && side.IsFile(file) {
			lines[i].File = file
		}
	}
	return lines
}

// isUpstream reports whether nothing but fetched lines lie behind a verdict.
func isUpstream(v policy.Verdict) bool {
	lines := v.At.Locate()
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(r source.Range) bool { return !tree.IsMounted(r.File) })
}

// touchedLine returns the first line behind a site that the change wrote.
func touchedLine(change *tree.Change, at policy.Place) (source.Range, bool) {
	for _, r := range written(change, at.Site, at.Before) {
		if at.Before {
			if change.Rewritten(r) {
				return change.Follow(r)
			}
		} else if line, touched := change.Touched(r); touched {
			return source.At(r.File, line), true
		}
	}
	return source.Range{}, false
}

// locate returns a site's line in the head, or in the base when its file is gone.
func locate(change *tree.Change, at policy.Place, atBase bool) (report.Place, bool) {
	lines := written(change, at.Site, at.Before || atBase)
	if len(lines) == 0 || lines[0].File == "" {
		return report.Place{}, false
	}
	r, inHead := lines[0], true
	if at.Before || atBase {
		r, inHead = change.Follow(r)
	}
	return report.Place{File: r.File, Line: max(r.Line, 1), AtBase: !inHead}, true
}

var blockHeader = regexp.MustCompile(`(^|[:-] +)[|>][0-9+-]{0,2} *(#.*)?$`)

// lineWithin narrows a place in a script, an embedded document or a generator's file to the line that shows most of
// what a verdict is near. A site ends at a text, however many lines that has.
func lineWithin(change *tree.Change, v policy.Verdict, at report.Place) int {
	ranges := v.At.Locate()
	i := slices.IndexFunc(ranges, func(r source.Range) bool { return r.File == at.File && r.Line <= at.Line && at.Line <= r.Last() })
	if i < 0 || ranges[i].Last() == ranges[i].Line || v.At.Before || v.At.Object.Get(v.At.Path...).Text() == "" {
		return at.Line
	}
	text, _ := change.Head.Text(at.File)
	lines, masker := strings.Split(string(text), "\n"), secret.NewMasker()
	best, bestScore := at.Line, 0
	for n := ranges[i].Line; n <= min(ranges[i].Last(), len(lines)); n++ {
		if blockHeader.MatchString(lines[n-1]) {
			continue
		}
		score := 0
		for _, text := range v.Near {
			if text != "" && strings.Contains(lines[n-1], text) {
				score += 2
			}
		}
		if strings.HasPrefix(v.Rule, "secret/") {
			if _, leak := masker.Text(lines[n-1]); leak != nil {
				score += 100
			}
		}
		if _, touched := change.Touched(source.At(at.File, n)); touched && score > 0 {
			score += 3
		}
		if score > bestScore {
			best, bestScore = n, score
		}
	}
	return best
}
