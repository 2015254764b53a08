package embedded

import "strings"

// nginx's grammar is that of ngx_conf_read_token: words, which a semicolon or an opening brace ends.

// nginxToken is a word, or one of ; { }.
type nginxToken struct {
	text         string
	isWord       bool
	line, column int
}

// nginxTokens splits a configuration. The outcome is empty unless a quote is wrong.
func nginxTokens(content string) (tokens []nginxToken, wrong outcome) {
	line, lineStart := 1, 0
	for i := 0; i < len(content); {
		start, c := i, content[i]
		switch {
		case c == '#':
			for i < len(content) && content[i] != '\n' {
				i++
			}
		case strings.IndexByte(" \t\r\n;{}", c) >= 0:
			i++
		case c == '"' || c == '\'':
			// A quote that is left open takes the next one for its end, which a word then follows.
			if i = closingQuote(content, i) + 1; i > len(content) || i < len(content) && strings.IndexByte(" \t\r\n;{)", content[i]) < 0 {
				return nil, failure(line, "a quote is not closed")
			}
		default:
			for ; i < len(content) && strings.IndexByte(" \t\r\n;", content[i]) < 0 && (content[i] != '{' || content[i-1] == '$'); i++ {
				if content[i] == '\\' && i+1 < len(content) {
					i++
				}
			}
		}
		piece := content[start:i]
		if strings.IndexByte(" \t\r\n#", c) < 0 {
			tokens = append(tokens, nginxToken{piece, strings.IndexByte(";{}", c) < 0, line, start - lineStart})
		}
		if breaks := strings.Count(piece, "\n"); breaks > 0 {
			line, lineStart = line+breaks, start+strings.LastIndexByte(piece, '\n')+1
		}
	}
	return tokens, outcome{}
}

// closingQuote returns the offset of the quote that ends the one at start, or the length of the text.
func closingQuote(content string, start int) int {
	for i := start + 1; i < len(content); i++ {
		switch content[i] {
		case '\\':
			i++
		case content[start]:
			return i
		}
	}
	return len(content)
}

// nginxName matches the names of common directives, which no argument on a line of its own would be.
var nginxName = lazy(`^((proxy|fastcgi|ssl|client|more|auth|gzip|limit)_\w+|add_header|location|listen|return|rewrite|root|server_name|try_files|include)$`)

// nginxBlock is a block that is open, with the line of each location in it.
type nginxBlock struct {
	line      int
	locations map[string]int
}

func parseNginx(content string) outcome {
	if strings.Contains(content, "_lua_block") {
		return outcome{} // Its braces hold another language.
	}
	tokens, out := nginxTokens(content)
	open := []nginxBlock{{locations: map[string]int{}}}
	var words []nginxToken
	for _, token := range tokens {
		runsOn := token.text == "}" || len(words) > 0 && token.line > words[len(words)-1].line && token.column <= words[0].column && nginxName().MatchString(token.text)
		switch {
		case len(words) > 0 && runsOn:
			return failure(words[len(words)-1].line, "a directive does not end in `;`")
		case token.isWord:
			words = append(words, token)
			continue
		case token.text == "}" && len(open) == 1:
			return failure(token.line, "a `}` closes no block")
		case token.text == "}":
			open = open[:len(open)-1]
		case len(words) == 0:
			return failure(token.line, "a `"+token.text+"` follows no directive")
		case token.text == "{":
			out.noteLocation(open[len(open)-1], words)
			open = append(open, nginxBlock{token.line, map[string]int{}})
		}
		words = nil
	}
	switch {
	case len(words) > 0:
		return failure(words[len(words)-1].line, "a directive does not end in `;`")
	case len(open) > 1:
		return failure(tokens[len(tokens)-1].line, "a block is never closed")
	default:
		return out
	}
}

// noteLocation adds a location that its block has already. nginx allows that only of patterns and named ones.
func (o *outcome) noteLocation(in nginxBlock, words []nginxToken) {
	if words[0].text != "location" || len(words) < 2 || strings.IndexAny(words[1].text, "~@") == 0 {
		return
	}
	name := words[len(words)-1].text
	if words[1].text == "=" {
		name = "= " + name
	}
	if first, repeated := in.locations[name]; repeated {
		o.add(problem{line: words[0].line, repeats: "location", first: first, name: name})
	}
	in.locations[name] = words[0].line
}
