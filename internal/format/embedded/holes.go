package embedded

import (
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// filler stands for what a template fills in. A number is a value, a key and a word in every language.
const filler = "7340032911"

var (
	hole = lazy(`«[a-z]+:?[0-9a-f]*»|` + filler + `|(?s:\{\{.*?\}\}|\{%.*?%\}|<%.*?%>)|%\{~?\s*(?:if|for|else|end)[^}\n]*\}|` +
		`\$\([A-Za-z_][\w.-]*\)|\$?\$\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]*\})*\})*\}`)
	// A directive decides which of the text around it is kept.
	directive     = lazy(`^(\{%|%\{|<%[^=]|\{\{-?\s*((if|else|end|range|with|define|block)\b|[/#!^]|\$\w+\s*:?=))`)
	shellVariable = lazy(`^\$\(|^\$?\$\{[#!]?(\w+|[@*#?])[-:\[#%/^,@+=?}]`)
	// Start-up scripts replace such words with sed or envsubst.
	placeholder = lazy(`(^|[:=,\[-])\s*(\$[\w{]|%\w+%|@+\w+@|__\w+|<+[\w .-]+>|#\{|\(\(|\[\[ |\{\w+\})|[:=]\s*[A-Z][A-Z0-9_]{3,}\s*,?\s*$`)
)

// filled is a text with something in place of each part that is not known. Its lines are those of the original.
type filled struct {
	lines []string
	// directives holds the parts that may stand for any number of lines, or none.
	directives string
}

func fill(content string, language model.Language) filled {
	var out, directives strings.Builder
	done := 0
	for _, at := range hole().FindAllStringIndex(content, -1) {
		part := content[at[0]:at[1]]
		if language == model.Shell && shellVariable().MatchString(part) {
			continue
		}
		out.WriteString(content[done:at[0]])
		if directive().MatchString(part) {
			directives.WriteString(part)
		} else {
			out.WriteString(filler)
		}
		out.WriteString(strings.Repeat("\n", strings.Count(part, "\n")))
		done = at[1]
	}
	out.WriteString(content[done:])
	lines := strings.Split(out.String(), "\n")
	for i, line := range lines {
		if strings.Contains(line, filler) && strings.TrimSpace(strings.ReplaceAll(line, filler, "")) == "" {
			directives.WriteString(filler)
			// To a shell it is a command, and a block needs one.
			if language != model.Shell {
				lines[i] = ""
			}
		}
	}
	return filled{lines, directives.String()}
}

// isOpenAt reports whether something that is not known may explain a problem.
func (p *parsed) isOpenAt(found problem) bool {
	if found.repeats != "" {
		return false
	}
	isData := p.language == model.YAML || p.language == model.JSON || p.language == model.TOML
	first := found.line
	if isData {
		first-- // These parsers notice a mistake only at the next token.
	}
	for n := max(first, 1); n <= min(found.line, len(p.lines)); n++ {
		line := p.lines[n-1]
		// Within quotes, a filler is as good as any text.
		if before, _, has := strings.Cut(line, filler); has && (!isData || strings.Count(before, `"`)%2 == 0 || strings.Count(line, filler) > 1) {
			return true
		}
		if isData && placeholder().MatchString(line) {
			return true
		}
	}
	return false
}
