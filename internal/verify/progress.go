package verify

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/planreview/planreview/internal/render"
)

// Progress shows what is still waited for: redrawn in place on a terminal, and as a line for each change in a log.
type Progress struct {
	Out io.Writer
	// Width returns the terminal's. It is nil for a log.
	Width func() int

	drawn int
	next  time.Time
	told  map[string]string
}

// Update shows a state.
func (p *Progress) Update(r *Result) {
	if time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(100 * time.Millisecond)
	if p.Width == nil {
		p.log(r)
		return
	}
	const most = 8
	pending := r.Pending()
	lines := []string{fmt.Sprintf("Waiting for %d of %d · %s", len(pending), len(r.Objects), r.elapsed())}
	for _, o := range pending[:min(len(pending), most)] {
		lines = append(lines, "  "+o.title()+": "+strings.Join(o.Lacks, "; "))
	}
	var b strings.Builder
	for _, line := range lines {
		// A line that wraps could not be erased.
		letters := []rune(render.Inert(line))
		b.WriteString(string(letters[:min(len(letters), max(p.Width()-1, 1))]) + "\n")
	}
	_, _ = io.WriteString(p.Out, p.eraser()+b.String())
	p.drawn = len(lines)
}

func (p *Progress) log(r *Result) {
	if r.Seconds < 1 {
		return
	}
	if p.told == nil {
		p.told = map[string]string{}
	}
	for _, o := range r.Objects {
		if state := strings.Join(o.Lacks, "; "); state != p.told[o.title()] {
			if p.told[o.title()] = state; o.Ready {
				state = "ready"
			}
			_, _ = io.WriteString(p.Out, render.LogLine(o.title()+": "+state))
		}
	}
}

func (p *Progress) eraser() string {
	if p.drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dF\x1b[J", p.drawn)
}

// Clear removes what is drawn on a terminal.
func (p *Progress) Clear() {
	_, _ = io.WriteString(p.Out, p.eraser())
	p.drawn = 0
}
