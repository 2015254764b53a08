package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	maxHeadings = 4
	nearLines   = 6
	// maxOutlined bounds the runs of changed lines for which the text above is searched.
	maxOutlined = 100
)

// outlinedDiff returns the lines that change, each run below the headings that enclose it. A line that starts with @
// has the number of a run far from the one before. Neighbouring lines would say less of where a run is,
// and would print values that the change does not touch.
func outlinedDiff(old, current []string) (lines []string) {
	shown, end := map[int]bool{}, 0
	for n, hunk := range lcs.DiffLines(old, current) {
		if n == 0 || hunk.ReplStart > end+nearLines {
			lines, shown = append(lines, fmt.Sprint("@line ", hunk.ReplStart+1)), map[int]bool{}
		}
		changed := slices.Concat(current[hunk.ReplStart:hunk.ReplEnd], old[hunk.Start:hunk.End])
		if first := slices.IndexFunc(changed, func(line string) bool { return strings.TrimSpace(line) != "" }); first >= 0 && n < maxOutlined {
			for _, i := range headings(current[:hunk.ReplStart], indentOf(changed[first])) {
				if !shown[i] {
					lines, shown[i] = append(lines, " "+withoutValues(current[i])), true
				}
			}
		}
		for _, line := range old[hunk.Start:hunk.End] {
			lines = append(lines, "-"+line)
		}
		for i := hunk.ReplStart; i < hunk.ReplEnd; i++ {
			lines, shown[i] = append(lines, "+"+current[i]), true
		}
		end = hunk.ReplEnd
	}
	return lines
}

// bareHeading matches a bracket, a section, a key, an entry's name, or some plain words that open a block.
var bareHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(- )?([{[(]|\[+[\w.-]+\]+|["']?[\w./-]+["']? ?[:=]? ?[{[(|>+-]*|name: [\w.-]+|[a-z_]+( [a-z/._-]+)*( \{)?)\s*$`)
})

// withoutValues cuts any other heading down to its first word, since a condition or a command can hold a credential.
func withoutValues(heading string) string {
	if bareHeading().MatchString(heading) {
		return heading
	}
	start := strings.TrimLeft(heading, " \t-")
	rest := strings.TrimLeftFunc(start, func(r rune) bool { return unicode.IsLetter(r) || r == '_' })
	return heading[:len(heading)-len(rest)] + " …"
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// headings returns the indexes of the nearest lines that enclose what follows them at an indentation, up to a [section].
func headings(lines []string, indent int) (found []int) {
	for i := len(lines) - 1; i >= 0 && len(found) < maxHeadings; i-- {
		text := strings.TrimSpace(lines[i])
		isSection := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") && !strings.ContainsAny(text, ",:=")
		if text == "" || text[0] == '#' || indentOf(lines[i]) > indent || indentOf(lines[i]) == indent && !isSection {
			continue
		}
		if found, indent = append(found, i), indentOf(lines[i]); isSection {
			break
		}
	}
	slices.Reverse(found)
	return found
}
