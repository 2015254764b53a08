package config

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

const (
	// Directive starts a waiver in a comment.
	Directive = "planreview:ignore"
	// Annotation holds the waivers of a Kubernetes object, one a line.
	Annotation = "planreview/ignore"
)

// Waiver accepts the findings of a rule. One in the settings applies where all its conditions hold.
type Waiver struct {
	Rule        string   `json:"rule" required:"yes" doc:"A rule's ID, or a pattern such as ops/*."`
	Reason      string   `json:"reason" required:"yes" doc:"Why the finding is acceptable. The report shows it."`
	Expires     string   `json:"expires" format:"date" doc:"The last day on which the waiver holds, in UTC."`
	Paths       Patterns `json:"paths" format:"glob" doc:"Only findings in these files."`
	Targets     Patterns `json:"targets" format:"glob" doc:"Only findings in these targets."`
	Object      string   `json:"object" doc:"Only findings on this object, as Kind/name or a Terraform address without keys."`
	Fingerprint string   `json:"fingerprint" doc:"Only the finding with this fingerprint."`

	At source.Range `json:"-"`
}

// Problem returns a clause that says why a waiver does not hold on a day, or "".
func (w Waiver) Problem(now time.Time) string {
	_, dateErr := time.Parse(time.DateOnly, w.Expires)
	switch {
	case w.Rule == "":
		return "it names no rule"
	case w.Reason == "":
		return "it gives no reason"
	case w.Expires != "" && dateErr != nil:
		return "its expiry is not a day, such as `expires=2027-03-31`"
	case w.Expires != "" && w.Expires < now.UTC().Format(time.DateOnly):
		return "it expired on " + w.Expires
	default:
		return ""
	}
}

// Selects reports whether a finding meets the waiver's conditions other than its rule.
func (w Waiver) Selects(target, file, fingerprint string, object *model.Object) bool {
	return (len(w.Paths) == 0 || w.Paths.Cover(file)) && (len(w.Targets) == 0 || w.Targets.Cover(target)) &&
		(w.Fingerprint == "" || strings.HasPrefix(w.Fingerprint+"-", fingerprint+"-")) &&
		(w.Object == "" || object != nil && (w.Object == object.ID || w.Object == object.Kind+"/"+object.Name))
}

var (
	expiry      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)(?:expires|until)[=:](\S+)`) })
	ruleList    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\s,]*(?:,\s*[^\s,]+)*`) })
	commentText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:#|//|/\*)-?\s*` + Directive + `(?:$|[\s:=]+(.*?)\s*(?:\*/.*|-?#\}.*)?$)`)
	})
)

// parseInline reads `RULE[,RULE] [expires=DAY] reason`, and returns a waiver for each rule.
func parseInline(text string, at source.Range) []Waiver {
	w := Waiver{At: at}
	if match := expiry().FindStringSubmatch(text); match != nil {
		w.Expires, text = strings.Trim(match[1], `"',.`), strings.Replace(text, match[0], "", 1)
	}
	text = strings.TrimSpace(text)
	rules := ruleList().FindString(text)
	w.Reason = strings.TrimLeft(text[len(rules):], " \t-—:#")
	var waivers []Waiver
	for rule := range strings.SplitSeq(rules, ",") {
		w.Rule = strings.Trim(rule, " \t:")
		waivers = append(waivers, w)
	}
	return waivers
}

// Annotated returns the waivers in an object's annotation.
func Annotated(o *model.Object) []Waiver {
	if o == nil {
		return nil
	}
	annotation := o.Get("metadata", "annotations", Annotation)
	var waivers []Waiver
	for line := range strings.Lines(annotation.Text()) {
		if line = strings.TrimSpace(line); line != "" {
			waivers = append(waivers, parseInline(line, append(annotation.At.Locate(), source.Range{})[0])...)
		}
	}
	return waivers
}

// Comments are the waivers in the comments of one file. The zero value has none.
type Comments struct {
	All   []Waiver
	lines []string
}

// ReadComments finds the waivers in a file's text.
func ReadComments(file string, text []byte) Comments {
	if !bytes.Contains(text, []byte(Directive)) {
		return Comments{}
	}
	c := Comments{lines: strings.Split(string(text), "\n")}
	for i, line := range c.lines {
		if !strings.Contains(line, Directive) {
			continue
		}
		if match := commentText().FindStringSubmatch(line); match != nil {
			c.All = append(c.All, parseInline(match[1], source.At(file, i+1))...)
		}
	}
	return c
}

// Over returns the waivers that reach a line, the nearest first. A waiver reaches the line that it ends or stands
// above, and all that is indented under that line. At the top of a YAML document it reaches the whole document.
func (c Comments) Over(line int) []Waiver {
	if len(c.All) == 0 || line < 1 || line > len(c.lines) {
		return nil
	}
	isYAML := slices.ContainsFunc([]string{".yaml", ".yml"}, func(ext string) bool { return strings.HasSuffix(c.All[0].At.File, ext) })
	reaching := c.beside(line)
	depth, first := depthOf(c.lines[line-1]), line
	for above := line - 1; above >= 1 && !strings.HasPrefix(c.lines[above-1], "---"); above-- {
		text := c.lines[above-1]
		if strings.TrimSpace(text) == "" || isComment(text) {
			continue
		}
		if first = above; depthOf(text) < depth {
			depth, reaching = depthOf(text), append(reaching, c.beside(above)...)
		}
	}
	for above := first - 1; isYAML && above >= 1 && !strings.HasPrefix(c.lines[above-1], "---"); above-- {
		reaching = append(reaching, above)
	}
	var waivers []Waiver
	for _, at := range reaching {
		for _, w := range c.All {
			if w.At.Line == at {
				waivers = append(waivers, w)
			}
		}
	}
	return waivers
}

// beside returns a line together with the comment lines directly above it.
func (c Comments) beside(line int) []int {
	lines := []int{line}
	for above := line - 1; above >= 1 && isComment(c.lines[above-1]); above-- {
		lines = append(lines, above)
	}
	return lines
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc([]string{"#", "//", "/*", "{#", "{{/*", "{{- /*"}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// depthOf measures a line's indentation in half columns. A list's dash counts for one, because the item lies under
// a key of the same column, and holds the keys that follow it.
func depthOf(line string) int {
	text := strings.TrimLeft(line, " \t")
	depth := 2 * (len(line) - len(text))
	if text == "-" || strings.HasPrefix(text, "- ") {
		depth++
	}
	return depth
}
