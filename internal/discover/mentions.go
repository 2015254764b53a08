package discover

import (
	"bytes"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// A dash is part of a word, so that the name api does not find api-gateway.
func isWordByte(b byte) bool {
	return b == '-' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

// Mentioning returns the targets with a YAML file that has one of the mentions. It reads every file once.
func (x *Index) Mentioning(mentions []model.Mention) []model.TargetRef {
	byWord := map[string][]model.Mention{}
	for _, m := range mentions {
		end := strings.IndexFunc(m.Word+" ", func(r rune) bool { return r > 0x7f || !isWordByte(byte(r)) })
		if same := byWord[m.Word[:end]]; end > 0 && !slices.ContainsFunc(same, func(other model.Mention) bool {
			return other.Word == m.Word && other.Within == m.Within && other.AsHost == m.AsHost && slices.Equal(other.Beside, m.Beside)
		}) {
			byWord[m.Word[:end]] = append(same, m)
		}
	}
	if len(byWord) == 0 {
		return nil
	}
	return Sorted(x.kubernetes.users(x.Grep(func(text []byte) bool {
		for line := range bytes.Lines(text) {
			if lineMentions(text, line, byWord) {
				return true
			}
		}
		return false
	})))
}

func lineMentions(text, line []byte, byWord map[string][]model.Mention) bool {
	for start, end := 0, 0; start < len(line); start = end + 1 {
		for end = start; end < len(line) && isWordByte(line[end]); {
			end++
		}
		// A word before a colon and a space is a field's name, and no value.
		if end == start || bytes.HasPrefix(line[end:], []byte(": ")) || bytes.HasPrefix(line[end:], []byte(":\n")) {
			continue
		}
		for _, m := range byWord[string(line[start:end])] {
			isAddress := m.AsHost && end+1 < len(line) && line[end] == ':'
			if bytes.HasPrefix(line[start:], []byte(m.Word)) && bytes.Contains(text, []byte(m.Within)) &&
				(isAddress || slices.ContainsFunc(m.Beside, func(beside string) bool { return bytes.Contains(line, []byte(beside)) })) {
				return true
			}
		}
	}
	return false
}
