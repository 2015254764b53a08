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
	return fmt.Sprintf("%d of %d ready in `%s` after %s", len(r.Objects)-len(r.Pending()), len(r.Objects), r.Context, r.elapsed())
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
		line("", "Not verified: in `"+s.Target+"`, "+s.Reason+".")
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	line(marks[r.Ready], r.headline())
	return b.String()
}

// Markdown returns the result as a comment, the pending objects first. What does not fit in one is counted.
func (r *Result) Markdown() string {
	var b strings.Builder
	marks := map[bool]string{true: "✅", false: "❌"}
	fmt.Fprintf(&b, "### %s %s\n", marks[r.Ready], render.Inline(r.headline()))
	var lines []string
	for _, ready := range []bool{false, true} {
		for _, o := range r.Objects {
			if o.Ready != ready {
				continue
			}
			details := slices.Clone(o.Lacks)
			for _, value := range slices.Concat(o.Endpoints, map[bool][]string{true: o.Images}[ready]) {
				details = append(details, "`"+value+"`")
			}
			lines = append(lines, marks[ready]+" "+render.Inline(strings.Join(append([]string{o.Kind + " `" + o.Namespace + "/" + o.Name + "`"}, details...), " · ")))
		}
	}
	for _, s := range r.Skipped {
		lines = append(lines, "**Not verified:** "+render.Inline("in `"+s.Target+"`, "+s.Reason+"."))
	}
	for i, line := range lines {
		if b.Len()+len(line) > render.CommentBudget-100 {
			fmt.Fprintf(&b, "\n- %d more are in the log.", len(lines)-i)
			break
		}
		b.WriteString("\n- " + line)
	}
	return strings.TrimSpace(b.String()) + "\n"
}

// JSON returns the whole result.
func (r *Result) JSON() string {
	data, _ := json.MarshalIndent(r, "", "  ") // It holds only strings, numbers and booleans.
	return string(data) + "\n"
}
