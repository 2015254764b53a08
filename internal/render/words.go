package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/report"
)

const (
	maxNotes     = 10
	maxNamed     = 4
	maxTextRunes = 2000
)

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// counted is plural, and "" for none.
func counted(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return plural(n, noun)
}

// Headline sums a report up in one line of plain text, such as a check run's title.
func Headline(r *report.Report) string {
	alarms := join(", ", counted(r.Count(report.Error), "error"), counted(r.Count(report.Warning), "warning"))
	switch {
	case alarms != "":
	case r.Empty() && len(r.Targets) == 0:
		return "Nothing to review"
	case len(r.Gaps()) > 0:
		alarms = "No findings in what could be reviewed"
	default:
		alarms = "No findings"
	}
	return join(" · ", alarms, imageHeadline(r), objectCounts(changedObjects(r)), planHeadline(r), driftHeadline(r), forecastHeadline(r), teamHeadline(r), accountHeadline(r))
}

func icon(severity report.Severity) string {
	switch severity {
	case report.Error:
		return "❌"
	case report.Warning:
		return "⚠️"
	default:
		return "💡"
	}
}

// bySeverity splits findings into those that need a decision and the notes.
func bySeverity(findings []report.Finding) (alarms, notes []report.Finding) {
	for _, f := range findings {
		if f.Severity == report.Note {
			notes = append(notes, f)
		} else {
			alarms = append(alarms, f)
		}
	}
	return alarms, notes
}

// fixedTitle adds the cause to the title of a build fault, which alone could be that of a new one.
func fixedTitle(f report.Finding) string {
	if cause, _, _ := strings.Cut(f.Detail, "\n"); f.Family() == "build" && cause != "" {
		return f.Title + ": " + strings.TrimSuffix(cause, ".")
	}
	return f.Title
}

// oneLine makes text from the repository safe on one line: no breaks, escape sequences or direction changes.
func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
	if runes := []rune(text); len(runes) > maxTextRunes {
		return string(runes[:maxTextRunes]) + "…"
	}
	return text
}

// targetNames gives targets the short names that people use, such as dev, where those are unambiguous.
type targetNames map[string]string

func nameTargets(r *report.Report) targetNames {
	targets := slices.Clone(r.Targets)
	for _, f := range r.Findings {
		targets = append(targets, f.Targets...)
	}
	for _, image := range r.Images {
		for _, other := range image.Elsewhere {
			targets = append(targets, other.Target)
		}
	}
	slices.Sort(targets)
	targets = slices.Compact(targets)
	uses := map[string]int{}
	for _, target := range targets {
		uses[path.Base(target)]++
	}
	names := targetNames{}
	for _, target := range targets {
		if uses[path.Base(target)] == 1 && layout.IsEnvironment(target) {
			names[target] = path.Base(target)
		}
	}
	// An environment's name stands for a target only where it has no other.
	for _, alike := range groupBy(targets, func(target string) string { return r.Environments[target] }) {
		if name := r.Environments[alike[0]]; name != "" && len(alike) == 1 {
			names[alike[0]] = name
		}
	}
	return names
}

// place is a target, together with the variant of it that is meant, if any.
func place(target, variant string) string { return strings.TrimSuffix(target+"\x00"+variant, "\x00") }

// list names a few targets or places as code, and counts the rest.
func (n targetNames) list(places []string) string {
	var shown []string
	for _, group := range groupBy(places, func(p string) string { return strings.Split(p, "\x00")[0] }) {
		target := strings.Split(group[0], "\x00")[0]
		name := tick(cmp.Or(n[target], target))
		if target == "." && n[target] == "" {
			name = "the top folder"
		}
		variants := variantNames(target, cmp.Or(n[target], target), group)
		if len(variants) > 0 {
			name += " (" + few(variants) + ")"
		}
		shown = append(shown, name)
	}
	return few(shown)
}

// few lists the first of some names, and counts the rest.
func few(names []string) string {
	return join(" ", strings.Join(names[:min(len(names), maxNamed)], ", "), andMore(len(names)-maxNamed))
}

// tick marks a value as code in the report's own notation.
func tick(value string) string { return "`" + strings.ReplaceAll(value, "`", "'") + "`" }

// spans rewrites the report's notation, with one function for code and one for the text around it.
func spans(text string, plain, code func(string) string) string {
	var b strings.Builder
	for i, part := range strings.Split(oneLine(text), "`") {
		if i%2 == 0 {
			b.WriteString(plain(part))
		} else if part != "" {
			b.WriteString(code(part))
		}
	}
	return b.String()
}

// groupBy gathers items by a key, in the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i, index[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func distinct[T any](items []T, value func(T) string) []string {
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// variantNames names some places of one target briefly. A deployer goes by its cluster, and by its own name only where
// that tells it from another. What the target's name already says is left out.
func variantNames(target, shown string, places []string) []string {
	type variant struct{ name, cluster string }
	var variants []variant
	for _, p := range places {
		if _, full, found := strings.Cut(p, "\x00"); found {
			name, cluster, _ := strings.Cut(full, "@")
			variants = append(variants, variant{name, cluster})
		}
	}
	clusters := groupBy(variants, func(v variant) string { return v.cluster })
	var names []string
	for _, alike := range clusters {
		cluster := alike[0].cluster
		// A root that deploys everything tells nothing apart.
		short := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(path.Base(cluster), ".yaml"), ".yml"), "values-")
		if environment := layout.Environment(cluster); environment != "" && !layout.IsEnvironment(cluster) && layout.Stage(short) == "" {
			short = environment
		} else if environment == "" && len(clusters) == 1 {
			short = ""
		}
		for _, v := range alike {
			switch own := path.Base(v.name); {
			case cluster == "":
				names = append(names, tick(v.name))
			case len(alike) > 1 || short == "" && !strings.Contains(own, path.Base(target)) && !strings.Contains(target, own):
				names = append(names, tick(join("/", short, own)))
			case short != "" && short != shown && !strings.Contains("/"+target+"/", "/"+short+"/") || len(places) > 1:
				names = append(names, tick(cmp.Or(short, own)))
			}
		}
	}
	if len(names) > 0 && len(variants) < len(places) {
		names = append([]string{"defaults"}, names...)
	}
	return slices.Compact(names)
}
