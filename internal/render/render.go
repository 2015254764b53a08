// Package render writes a report as text, Markdown, JSON, SARIF or workflow commands. It sees nothing but the report.
package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

// Format is the name of an output format.
type Format string

// The formats.
const (
	FormatText     Format = "text"
	FormatMarkdown Format = "markdown"
	FormatJSON     Format = "json"
)

var renderers = map[Format]func(*report.Report, Options) string{
	FormatText:     Text,
	FormatMarkdown: Markdown,
	FormatJSON:     JSON,
	FormatGitHub:   GitHub,
	FormatSARIF:    SARIF,
}

// Options adapt an output to where it goes. The zero value is ready.
type Options struct {
	// Colour turns on terminal colours in text.
	Colour bool
	// PathPrefix leads from the reader's folder to the repository's root, so that editors can follow text's paths.
	PathPrefix string
	// RepositoryURL, such as https://github.com/acme/infra, turns Markdown's places into permalinks.
	RepositoryURL string
	// FullReportURL is linked from Markdown.
	FullReportURL string
	// Budget is the most bytes that Markdown may take. 0 means CommentBudget.
	Budget int
}

// Formats returns the names of the formats.
func Formats() []string {
	var names []string
	for _, format := range slices.Sorted(maps.Keys(renderers)) {
		names = append(names, string(format))
	}
	return names
}

// ParseFormat checks a format that a user gave.
func ParseFormat(name string) (Format, error) {
	if renderers[Format(name)] == nil {
		return "", fmt.Errorf("%q is not a format. Use one of %s", name, strings.Join(Formats(), ", "))
	}
	return Format(name), nil
}

// Render writes a report in a format that ParseFormat accepted.
func (f Format) Render(r *report.Report, options Options) string { return renderers[f](r, options) }

// JSON returns the whole report.
func JSON(r *report.Report, _ Options) string { return indented(r) }

func indented(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // Reports hold only strings, numbers and lists of them.
	return b.String()
}
