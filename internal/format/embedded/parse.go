package embedded

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/yamldoc"
)

const (
	// maxText is the most that a ConfigMap holds.
	maxText = 1 << 20
	// maxRecursive bounds the texts whose parsers recurse with no limit of their own.
	maxRecursive = 128 << 10
	// maxProblems bounds what is kept of one text.
	maxProblems = 50
)

// problem is a mistake in a text. Lines count from 1.
type problem struct {
	line int
	// cause is a clause that quotes nothing. It is "" for a repeat.
	cause string
	// tolerated is set for a syntax error that some readers accept, so that only the base can prove it.
	tolerated bool
	// repeats is the kind of thing that is defined twice, and first the line of its first definition.
	repeats string
	first   int
	// name is the key or directive, and scope tells it from others of that name. A syntax error has neither.
	name, scope string
}

func (p problem) isSyntax() bool { return p.name == "" && p.repeats == "" }

func (p problem) identity() string { return p.repeats + "/" + p.scope + "/" + p.name }

// outcome is what a parser makes of a text. A parser stops at the first syntax error.
type outcome struct {
	problems []problem
	// documents are those of YAML.
	documents []any
}

func failure(line int, cause string) outcome {
	return outcome{problems: []problem{{line: line, cause: cause}}}
}

func (o *outcome) add(p problem) {
	if len(o.problems) < maxProblems {
		o.problems = append(o.problems, p)
	}
}

func (o *outcome) isWhole() bool { return !slices.ContainsFunc(o.problems, problem.isSyntax) }

// reading is an outcome with the text as the parser saw it.
type reading struct {
	outcome
	filled
}

// parsed is a text that was read as some language.
type parsed struct {
	text
	reading
	language model.Language
}

// parse returns nil for a text of no language, or one that is beyond the limits.
func parse(cache *format.Cache, t text, language model.Language) *parsed {
	parser := parserOf(language)
	if parser == nil || isBeyondLimits(t.content, language) {
		return nil
	}
	return &parsed{t, format.Cached(cache, []byte(string(language)+t.content), func() reading {
		content := strings.ReplaceAll(strings.TrimPrefix(t.content, "\ufeff"), "\r\n", "\n")
		r := reading{filled: fill(content, language)}
		plain := strings.Join(r.lines, "\n")
		// What looks like a template may be none.
		if r.outcome = parser(plain); !r.isWhole() && plain != content {
			if literal := parser(content); literal.isWhole() {
				r.outcome = outcome{}
			}
		}
		return r
	}), language}
}

func parserOf(language model.Language) func(string) outcome {
	switch language {
	case model.YAML:
		return parseYAML
	case model.JSON:
		return parseJSON
	case model.TOML:
		return parseTOML
	case model.XML:
		return parseXML
	case model.Shell:
		return parseShell
	case model.Nginx:
		return parseNginx
	case model.ModSecurity:
		return parseModSecurity
	default:
		return nil
	}
}

func isBeyondLimits(content string, language model.Language) bool {
	if language != model.Shell && language != model.TOML {
		return len(content) > maxText
	}
	// Each dot of a TOML key is a level too.
	depth, dots := 0, 0
	for i := 0; i < len(content) && depth <= yamldoc.MaxDepth && dots <= 5*yamldoc.MaxDepth; i++ {
		switch content[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(0, depth-1)
		case '.':
			dots++
		case '\n':
			dots = 0
		}
	}
	return len(content) > maxRecursive || depth > yamldoc.MaxDepth || dots > 5*yamldoc.MaxDepth
}

func lineAt(content string, offset int) int {
	return strings.Count(content[:max(0, min(offset, len(content)))], "\n") + 1
}
