package render

import (
	"html"
	"regexp"
	"strings"
)

// GitHub finds mentions, issue links, URLs and emoji even behind a backslash. A zero-width space stops it.
const breaker = "\u200b"

var (
	markdownEscapes = strings.NewReplacer(
		`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "|", `\|`, "$", `\$`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;",
	)
	linkStart  = regexp.MustCompile(`(?i)[@#]|GH-[0-9]|www\.`)
	emojiOrURL = regexp.MustCompile(`:([/A-Za-z_+-])`)
	blockStart = regexp.MustCompile(`^\s*([-+=]|[0-9]+[.)])`)
	backticks  = regexp.MustCompile("`+")
)

func defuse(text string) string {
	text = emojiOrURL.ReplaceAllString(text, ":"+breaker+"$1")
	return linkStart.ReplaceAllStringFunc(text, func(match string) string { return match[:1] + breaker + match[1:] })
}

// Inline turns the report's notation into one line of Markdown in which nothing from the repository is live.
func Inline(text string) string {
	escaped := spans(text, func(plain string) string { return markdownEscapes.Replace(defuse(plain)) }, code)
	if blockStart.MatchString(escaped) {
		return breaker + escaped
	}
	return strings.TrimLeft(escaped, " ")
}

// code wraps a value in a span that nothing in the value can end.
func code(value string) string {
	value = oneLine(value)
	ticks := longestRun(value) + "`"
	if ticks != "`" {
		value = " " + value + " "
	}
	return ticks + value + ticks
}

// cell is Inline for a table, where a pipe ends the cell even inside code.
func cell(text string) string {
	return spans(text, func(plain string) string { return markdownEscapes.Replace(defuse(plain)) },
		func(value string) string {
			return code(strings.ReplaceAll(strings.ReplaceAll(value, `\|`, `\ |`), "|", `\|`))
		})
}

// inSummary is Inline for the title of a fold, which is HTML.
func inSummary(text string) string {
	return spans(text, func(plain string) string { return html.EscapeString(defuse(plain)) },
		func(value string) string { return "<code>" + html.EscapeString(value) + "</code>" })
}

// Fence wraps lines in a code block that nothing in them can end.
func Fence(language, text string) string {
	ticks := longestRun(text) + "```"
	return ticks + language + "\n" + strings.TrimRight(text, "\n") + "\n" + ticks + "\n"
}

func longestRun(text string) string {
	longest := ""
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, run)
	}
	return longest
}
