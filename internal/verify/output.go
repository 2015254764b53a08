package verify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planreview/planreview/internal/render"
)

func (o Object) title() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// Pending returns the objects that are not ready.
func (r *Result) Pending() []Object {
	return slices.DeleteFunc(slices.Clone(r.Objects), func(o Object) bool { return o.Ready })
}

// Endpoints returns every object's addresses, each once.
func (r *Result) Endpoints() []string {
	all := []string{}
	for _, o := range r.Objects {
		for _, endpoint := range o.Endpoints {
			if !slices.Contains(all, endpoint) {
				all = append(all, endpoint)
			}
		}
	}
	return all
}

func (r *Result) elapsed() time.Duration { return time.Duration(r.Seconds+0.5) * time.Second }

func (r *Result) headline() string {
	if len(r.Objects) == 0 {
		return "Nothing to wait for"
	}
	if pending := len(r.Pending()); pending > 0 {
		return fmt.Sprintf("Timed out after %s in `%s`, with %d of %d not ready", r.elapsed(), r.Context, pending, len(r.Objects))
	}
	return fmt.Sprintf("%d of %d ready in `%s` after %s", len(r.Objects), len(r.Objects), r.Context, r.elapsed())
}

// Text returns the result for a terminal.
func (r *Result) Text() string {
	var b strings.Builder
	line := func(indent, text string) { b.WriteString(indent + render.Inert(text) + "\n") }
	marks := map[bool]string{true: "✓ ", false: "✗ "}
	for _, ready := range []bool{true, false} {
		for _, o := range r.Objects {
			if o.Ready != ready {
				continue
			}
			line(marks[ready], o.title())
			for _, detail := range slices.Concat(o.Lacks, o.Endpoints, map[bool][]string{true: o.Images}[ready]) {
				line("    ", detail)
			}
		}
	}
	for _, s := range r.Skipped {
		line("", "Not verified: "+s.sentence())
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	line(marks[r.Ready], r.headline())
	return b.String()
}

// unfolded is how many ready objects, or addresses, a comment shows without a fold.
const unfolded = 10

// Markdown returns the result as a comment, the pending objects first. What does not fit in one is counted.
func (r *Result) Markdown() string {
	var open, ready []string
	for _, o := range r.Objects {
		details := append([]string{o.Kind + " `" + o.Namespace + "/" + o.Name + "`"}, o.Lacks...)
		if o.Ready {
			ready = append(ready, "✅ "+render.Inline(strings.Join(slices.Concat(details, quoted(o.Endpoints), quoted(o.Images)), " · ")))
		} else {
			open = append(open, "❌ "+render.Inline(strings.Join(slices.Concat(details, quoted(o.Endpoints)), " · ")))
		}
	}
	for _, s := range r.Skipped {
		open = append(open, "**Not verified:** "+render.Inline(s.sentence()))
	}
	if len(ready) <= unfolded {
		open, ready = append(open, ready...), nil
	} else if endpoints := r.Endpoints(); len(endpoints) > 0 {
		open = append(open, "**Endpoints:** "+render.Inline(some(endpoints)))
	}

	var b strings.Builder
	footer, left := Footer(r.Commit, r.Targets), 0
	list := func(lines []string) {
		for _, line := range lines {
			if left > 0 || b.Len()+len(line)+len(footer) > render.CommentBudget-200 {
				left++
			} else {
				b.WriteString("\n- " + line)
			}
		}
	}
	fmt.Fprintf(&b, "### %s %s\n", map[bool]string{true: "✅", false: "❌"}[r.Ready], render.Inline(r.headline()))
	list(open)
	if len(ready) > 0 {
		fmt.Fprintf(&b, "\n\n<details><summary>%d ready</summary>\n", len(ready))
		list(ready)
		b.WriteString("\n\n</details>")
	}
	if left > 0 {
		fmt.Fprintf(&b, "\n\n%d more are in the log.", left)
	}
	return strings.TrimSpace(b.String()) + "\n" + footer
}

// Footer returns the Markdown that names what was verified, or "" when objects were only named.
func Footer(commit string, targets []string) string {
	var parts []string
	if commit != "" {
		parts = append(parts, fmt.Sprintf("`%.7s`", commit))
	}
	if len(targets) > 0 {
		parts = append(parts, some(targets))
	}
	if len(parts) == 0 {
		return ""
	}
	return "\n<sub>" + render.Inline(strings.Join(parts, " · ")) + "</sub>\n"
}

func quoted(values []string) []string {
	var all []string
	for _, value := range values {
		all = append(all, "`"+value+"`")
	}
	return all
}

// some lists the first few values, and counts the rest.
func some(values []string) string {
	if len(values) > unfolded {
		return fmt.Sprintf("%s and %d more", some(values[:unfolded]), len(values)-unfolded)
	}
	return strings.Join(quoted(values), ", ")
}

func (s Skip) sentence() string {
	if s.Target == "" {
		return s.Reason + "."
	}
	return "in `" + s.Target + "`, " + s.Reason + "."
}

// JSON returns the whole result.
func (r *Result) JSON() string {
	data, _ := json.MarshalIndent(r, "", "  ") // It holds only strings, numbers and booleans.
	return string(data) + "\n"
}
