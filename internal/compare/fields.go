package compare

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/secret"
)

const (
	maxFields     = 200
	maxLines      = 200
	maxValueRunes = 160
)

// A generated Secret's hash is derived from its content, so hashes are never shown.
var generatorHash = regexp.MustCompile(`\b([a-z0-9][a-z0-9.-]*)` + model.GeneratorHash)

// differences returns the values that differ between two bodies, with what may be secret concealed.
func differences(before, after map[string]any, secrets *secret.Masker) []model.PlanField {
	return slices.DeleteFunc(diff.Manifest(secrets.ConcealChanges(before, after)), func(f model.PlanField) bool { return f.Path == "metadata.name" })
}

// fields returns differences as they may be shown.
func fields(all []model.PlanField, secrets *secret.Masker) []report.Field {
	var rows []report.Field
	for _, f := range all[:min(len(all), maxFields)] {
		from, to := generatorHash.ReplaceAllString(f.From, "$1-(hash)"), generatorHash.ReplaceAllString(f.To, "$1-(hash)")
		if from == to {
			to = strings.ReplaceAll(to, "-(hash)", "-(new hash)")
		}
		if from, to = secrets.Scrub(from), secrets.Scrub(to); from == to {
			to = strings.ReplaceAll(to, secret.Shown, "(new secret)")
		}
		row := report.Field{Path: secrets.Scrub(f.Path)}
		if row.From, row.To = aroundDifference(from, to); len(f.Lines) > 0 {
			row.Lines = shownLines(f.Lines, func(line string) string { return secrets.Scrub(generatorHash.ReplaceAllString(line, "$1-(hash)")) })
		}
		rows = append(rows, row)
	}
	if more := len(all) - maxFields; more > 0 {
		rows = append(rows, report.Field{Path: "… and " + strconv.Itoa(more) + " more"})
	}
	return rows
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxValueRunes {
		return string(runes[:maxValueRunes]) + "…"
	}
	return text
}

// aroundDifference shortens two values so that the first place in which they differ stays in view.
func aroundDifference(from, to string) (string, string) {
	const context = 40
	if len(from) <= maxValueRunes && len(to) <= maxValueRunes {
		return from, to
	}
	old, current := []rune(from), []rune(to)
	same := 0
	for same < min(len(old), len(current)) && old[same] == current[same] {
		same++
	}
	if same > 2*context && from != to {
		from, to = "…"+string(old[same-context:]), "…"+string(current[same-context:])
	}
	return shorten(from), shorten(to)
}

// shownLines makes the lines of a diff fit to show. Where one line replaces another, their difference stays in view.
func shownLines(lines []string, scrub func(string) string) []string {
	shown := make([]string, min(len(lines), maxLines))
	for i := 0; i < len(shown); i++ {
		if i+1 < len(shown) && lines[i][0] == '-' && lines[i+1][0] == '+' {
			from, to := aroundDifference(scrub(lines[i][1:]), scrub(lines[i+1][1:]))
			if from == to {
				to = strings.ReplaceAll(to, secret.Shown, "(new secret)")
			}
			shown[i], shown[i+1] = "-"+from, "+"+to
			i++
		} else {
			shown[i] = lines[i][:1] + shorten(scrub(lines[i][1:]))
		}
	}
	if more := len(lines) - maxLines; more > 0 {
		shown = append(shown, " … and "+strconv.Itoa(more)+" more lines")
	}
	return shown
}
