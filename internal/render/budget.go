package render

import (
	"slices"
	"strings"
)

// CommentBudget keeps a comment below GitHub's limit of 65,536, with room for a marker.
const CommentBudget = 64_000

// noticeRoom is kept free for the line that says what was left out.
const noticeRoom = 600

// section is a part of the comment. Over budget, its units go one by one, and it goes with the last of them.
type section struct {
	open, close string
	units       []string
	// noun names one unit in the line that says what was left out.
	noun string
}

func fold(title, noun string, units []string) section {
	return section{open: "<details><summary>" + inSummary(title) + "</summary>\n\n", close: "\n</details>\n\n", units: units, noun: noun}
}

// fit writes as many units from the top as the budget holds, and describes the others.
func fit(sections []section, budget int) (body, leftOut string) {
	var b strings.Builder
	var nouns []string
	dropped, full := map[string]int{}, false
	for _, s := range sections {
		kept, size := 0, b.Len()+len(s.open)+len(s.close)
		for ; kept < len(s.units) && !full; kept++ {
			if size += len(s.units[kept]); size > budget {
				full = true
				break
			}
		}
		if kept > 0 {
			b.WriteString(s.open + strings.Join(s.units[:kept], "") + s.close)
		}
		if dropped[s.noun] += len(s.units) - kept; dropped[s.noun] > 0 && !slices.Contains(nouns, s.noun) {
			nouns = append(nouns, s.noun)
		}
	}
	for i, noun := range nouns {
		nouns[i] = plural(dropped[noun], noun)
	}
	return b.String(), strings.Join(nouns, ", ")
}
