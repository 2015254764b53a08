package embedded

import (
	"slices"
	"strings"
)

// firewallSwitches holds the directives that take one of a few words, from the ModSecurity Reference Manual (v2.x and v3.x).
var firewallSwitches = [][]string{
	{"SecRuleEngine", "On", "Off", "DetectionOnly"},
	{"SecAuditEngine", "On", "Off", "RelevantOnly"},
	{"SecRequestBodyAccess", "On", "Off"},
	{"SecResponseBodyAccess", "On", "Off"},
	{"SecStatusEngine", "On", "Off"},
	{"SecRequestBodyLimitAction", "Reject", "ProcessPartial"},
	{"SecResponseBodyLimitAction", "Reject", "ProcessPartial"},
	{"SecAuditLogFormat", "JSON", "Native"},
}

var (
	ruleID = lazy(`(?:^|,)\s*id:\s*'?([0-9]+)`)
	// setvar takes collection.name, which a macro may supply.
	setVariable = lazy(`(?:^|,)\s*(setvar:)\s*[\\']*!?([^=,']*)`)
	// Actions at the start of a line have lost the backslash above them.
	strayActions = lazy(`^("|\w+[:,])`)
)

func isFirewallDirective(line string) bool {
	return strings.HasPrefix(line, "Sec") || strings.HasPrefix(line, "Include ")
}

// parseModSecurity reads directives, each of which is a line that backslashes continue.
// It goes on after a broken one, so that an old mistake hides no new one.
func parseModSecurity(content string) outcome {
	var out outcome
	lines, ids, adrift := strings.Split(content, "\n"), map[string]int{}, false
	for next := 0; next < len(lines); {
		first := next
		for next++; next < len(lines) && strings.HasSuffix(strings.TrimSpace(lines[next-1]), `\`) && !isComment(lines[first]); {
			next++
		}
		statement := strings.TrimSpace(strings.Join(lines[first:next], "\n"))
		words, closed := firewallWords(statement)
		adrift = adrift && !isFirewallDirective(statement)
		broken := func(line int, cause string) {
			out.add(problem{line: line, name: "directive", scope: strings.TrimSpace(lines[first]), cause: cause})
			adrift = true
		}
		switch {
		case isComment(statement):
			adrift = adrift || strings.HasSuffix(statement, `\`) // Apache continues a comment too.
		case adrift || statement == "":
		case strayActions().MatchString(statement):
			broken(first+1, "the line before these actions does not end in a backslash")
		case !closed:
			broken(next, "a quote is not closed, or a line that goes on does not end in a backslash")
		case strings.HasPrefix(statement, "<"), strings.HasPrefix(statement, "SecRuleRemove"):
			clear(ids) // An ID may be free again.
		case len(words) == 4 && words[0].text == "SecRule", len(words) == 2 && words[0].text == "SecAction":
			actions := words[len(words)-1]
			out.checkActions(actions.text, first+lineAt(statement, actions.offset), ids)
		case len(words) == 2:
			out.checkSwitch(words[0].text, words[1].text, first+1)
		}
	}
	return out
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// firewallWord is an argument without its quotes.
type firewallWord struct {
	text   string
	offset int
}

func firewallWords(statement string) (words []firewallWord, closed bool) {
	// The same length keeps offsets true.
	statement = strings.ReplaceAll(statement, "\\\n", " \n")
	for i := 0; i < len(statement); i++ {
		start := i
		switch statement[i] {
		case ' ', '\t', '\n':
		case '#':
			return words, true
		case '"':
			if i = closingQuote(statement, i); i == len(statement) {
				return words, false
			}
			words = append(words, firewallWord{statement[start+1 : i], start})
		default:
			for i < len(statement) && strings.IndexByte(" \t\n", statement[i]) < 0 {
				i++
			}
			words = append(words, firewallWord{statement[start:i], start})
		}
	}
	return words, true
}

// checkActions reads a rule's actions, which start on a line. ids holds the line of each ID so far.
func (o *outcome) checkActions(actions string, line int, ids map[string]int) {
	id := ""
	if at := ruleID().FindStringSubmatchIndex(actions); at != nil {
		id = actions[at[2]:at[3]]
		here := line + lineAt(actions, at[2]) - 1
		if first, repeated := ids[id]; repeated {
			o.add(problem{line: here, repeats: "rule ID", first: first, name: id})
		}
		ids[id] = here
	}
	for _, at := range setVariable().FindAllStringSubmatchIndex(actions, maxProblems) {
		if !strings.ContainsAny(actions[at[4]:at[5]], ".:%") {
			o.add(problem{line: line + lineAt(actions, at[2]) - 1, name: "setvar", scope: id, cause: "`setvar` names no variable, such as `tx.name`"})
		}
	}
}

func (o *outcome) checkSwitch(name, value string, line int) {
	for _, row := range firewallSwitches {
		if row[0] == name && !slices.ContainsFunc(row[1:], func(word string) bool { return strings.EqualFold(word, strings.Trim(value, "';")) }) {
			o.add(problem{line: line, name: name, cause: "`" + name + "` takes only `" + strings.Join(row[1:], "` or `") + "`"})
		}
	}
}
