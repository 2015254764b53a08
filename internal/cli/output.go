package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/report"
)

// output is the flags that say what to do with a report.
type output struct {
	format render.Format
	failOn report.Threshold
}

// choice is a flag whose value is checked as it is parsed.
type choice[T ~string] struct {
	value *T
	parse func(string) (T, error)
}

func (c choice[T]) String() string { return string(*c.value) }

func (choice[T]) Type() string { return "string" }

func (c choice[T]) Set(text string) (err error) {
	*c.value, err = c.parse(text)
	return err
}

func (o *output) register(cmd *cobra.Command) {
	o.format, o.failOn = render.FormatText, report.FailOnError
	cmd.Flags().Var(choice[render.Format]{&o.format, render.ParseFormat}, "format", "output format: "+strings.Join(render.Formats(), ", "))
	cmd.Flags().Var(choice[report.Threshold]{&o.failOn, report.ParseThreshold}, "fail-on", "least severity that exits 1: error, warning or never")
}

// write prints a report whose paths start at the folder root, and returns errFindings when it fails the threshold.
func (o *output) write(cmd *cobra.Command, r *report.Report, root string) error {
	options := render.Options{Colour: wantsColour(cmd.OutOrStdout()), PathPrefix: pathTo(root)}
	if _, err := io.WriteString(cmd.OutOrStdout(), o.format.Render(r, options)); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	if r.Fails(o.failOn) {
		return errFindings
	}
	return nil
}

// pathTo returns the way from the working directory to a folder.
func pathTo(root string) string {
	here, err := filepath.Abs(".")
	if resolved, linkErr := filepath.EvalSymlinks(here); linkErr == nil {
		here = resolved
	}
	relative, relErr := filepath.Rel(here, root)
	if root == "" || err != nil || relErr != nil {
		return ""
	}
	return filepath.ToSlash(relative)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColour(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && isTerminal(w) }

// progress tells stderr how far a run is, once it has taken long enough for anyone to wonder.
type progress struct {
	out      io.Writer
	terminal bool
	next     time.Time
	shown    bool
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, terminal: isTerminal(out), next: time.Now().Add(5 * time.Second)}
	if p.terminal {
		p.next = time.Now().Add(500 * time.Millisecond)
	}
	return p
}

func (p *progress) update(stage string, done, total int) {
	if time.Now().Before(p.next) {
		return
	}
	format, pause := "planreview: %s %d/%d\n", 5*time.Second
	if p.terminal {
		format, pause = "\r\x1b[K%s %d/%d…", 100*time.Millisecond
	}
	p.next, p.shown = time.Now().Add(pause), true
	_, _ = fmt.Fprintf(p.out, format, stage, done, total)
}

func (p *progress) clear() {
	if p.terminal && p.shown {
		_, _ = io.WriteString(p.out, "\r\x1b[K")
	}
}
