package embedded

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var opensTwoSubshells = lazy(`\(\([a-z][\w-]* +[-"$a-z/][^ ]`)

// parseShell reads every script as Bash, which accepts what the smaller shells do.
func parseShell(content string) outcome {
	// Kubernetes, Flux and Nomad all turn $$ into $.
	content = strings.NewReplacer("$$(", "$(", "$${", "${").Replace(content)
	_, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(content), "")
	fault, ok := errors.AsType[syntax.ParseError](err)
	if !ok {
		return outcome{}
	}
	line := int(fault.Pos.Line())
	switch {
	case opensTwoSubshells().MatchString(content):
		return outcome{} // Bash tries arithmetic and then subshells, and this parser only the first.
	case strings.Contains(fault.Text, "here-document"):
		// Bash only warns, and takes the rest of the script for it.
		return outcome{problems: []problem{{line: line, cause: "a here-document never ends, so the rest of the script does not run", tolerated: true}}}
	case fault.Incomplete:
		return failure(line, "a quote, bracket or block is never closed")
	default:
		return failure(line, "a keyword, bracket or operator is out of place")
	}
}
