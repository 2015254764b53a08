package embedded

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

const (
	// maxSearched bounds the files in which a line is looked for.
	maxSearched = 256
	// minFragment is the shortest value that is recognised inside a longer line.
	minFragment = 6
	// maxName is the longest key that a message shows.
	maxName = 64
)

// describe makes a fact of a problem that lies on some lines.
func describe(r *format.Run, t *parsed, found problem, lines []source.Range) model.EmbeddedFault {
	fault := model.EmbeddedFault{Name: t.name, Language: t.language, Cause: found.cause, Repeats: found.repeats}
	if found.repeats != "" && len(found.name) <= maxName && r.Head.Secrets.Conceal("", found.name) == found.name {
		fault.Repeated = found.name
	}
	fault.At = model.Anchor(t.id+"/"+found.repeats+"/"+fault.Repeated, lines...)
	return fault
}

// place puts a problem on its authored line. It is false for one that the change only takes up and did not write.
func place(r *format.Run, target *model.Target, e edit, found problem) (model.EmbeddedFault, bool) {
	own := slices.DeleteFunc(slices.Clone(e.after.at.Locate()), func(at source.Range) bool { return tree.IsMounted(at.File) })
	s := search{Change: r.Change, own: own, lines: strings.Split(e.after.content, "\n")}
	for _, at := range own {
		s.files = append(s.files, at.File)
	}
	// A template can take a text from any file that its unit reads.
	for _, name := range target.Files {
		if _, changed := slices.BinarySearch(r.Change.Files, name); changed && len(s.files) < maxSearched && !slices.Contains(s.files, name) {
			s.files = append(s.files, name)
		}
	}
	line, other := e.blame(found)
	lines := s.find(line)
	if len(lines) == 0 {
		lines = own
	}
	isWritten := slices.ContainsFunc(lines, func(at source.Range) bool {
		_, touched := r.Change.Touched(at)
		return touched
	})
	fault := describe(r, e.after, found, lines)
	if fault.Parsed = e.parsedBefore() && len(e.before.problems) == 0; other > 0 {
		if lines := s.find(other); len(lines) > 0 {
			fault.Other = model.Anchor(fault.At.Object.ID+"/other", lines...)
		}
	}
	return fault, isWritten || e.before != nil && len(lines) > 0
}

// blame returns the line of the text that causes a problem, and for a repeat its other line.
// A parser stops some way after the mistake, so the last edit before that point is to blame.
func (e edit) blame(found problem) (line, other int) {
	if e.before == nil {
		return found.line, found.first
	}
	line = found.line
	for i, hunk := range lcs.DiffLines(strings.Split(e.before.content, "\n"), strings.Split(e.after.content, "\n")) {
		switch holds := func(n int) bool { return hunk.ReplStart < n && n <= hunk.ReplEnd }; {
		case holds(found.line):
			return found.line, found.first
		case holds(found.first):
			line = found.first
		case found.isSyntax() && (i == 0 || hunk.ReplStart < found.line):
			line = max(1, hunk.ReplEnd)
		}
	}
	if line == found.first {
		return line, found.line
	}
	return line, found.first
}

// search finds the lines of a text in the files that it was made from. Renderers keep no positions within a string.
type search struct {
	*tree.Change
	// own are the lines that the value as a whole lies on.
	own   []source.Range
	files []string
	lines []string
}

// find returns the authored line that is most like a line of the text, or nothing.
func (s search) find(n int) (best []source.Range) {
	if n < 1 || n > len(s.lines) || strings.TrimSpace(s.lines[n-1]) == "" {
		return nil
	}
	bestScore := 0
	for _, name := range s.files {
		content, _ := s.Head.Text(name) // Its unit has read it.
		authored := strings.Split(string(content), "\n")
		for i := range authored {
			if score := s.likeness(n-1, name, authored, i); score > bestScore {
				best, bestScore = []source.Range{source.At(name, i+1)}, score
			}
		}
	}
	return best
}

// likeness weighs a line of the text against an authored one, by their words, their neighbours and whether the change wrote it.
func (s search) likeness(n int, file string, authored []string, i int) int {
	line, written := strings.TrimSpace(s.lines[n]), strings.TrimSpace(authored[i])
	_, value, _ := strings.Cut(written, ": ")
	holds := func(whole, part string) bool { return len(part) >= minFragment && strings.Contains(whole, part) }
	if line != written && !holds(line, written) && !holds(written, line) && !holds(line, strings.Trim(value, `"'`)) {
		return 0
	}
	score := 0
	if _, touched := s.Touched(source.At(file, i+1)); touched {
		score++
	} else if line != written {
		return 0
	}
	if line == written {
		score += 2
	}
	if slices.ContainsFunc(s.own, func(at source.Range) bool { return at.File == file && at.Line <= i+1 && i < at.Last() }) {
		score += 2
	}
	for _, step := range []int{-3, -2, -1, 1, 2, 3} {
		if min(n, i)+step >= 0 && n+step < len(s.lines) && i+step < len(authored) && strings.TrimSpace(s.lines[n+step]) == strings.TrimSpace(authored[i+step]) {
			score += 2
		}
	}
	return score
}
