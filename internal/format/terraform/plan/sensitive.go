package plan

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/secret"
)

// A sensitive value is always hidden where a mask covers it. How it is hidden elsewhere depends on what it looks like,
// because providers mask values such as "prod" too, and blanking those would make the plan unreadable:
//
//   - An ordinary value, or a name that the plan's addresses show anyway, is hidden nowhere else.
//   - A short value or a plain word is hidden in the plan's values, where it stands as a word of its own.
//   - Any other is hidden in every text of the report.
const (
	minWord = 4
	maxWord = 15
)

var (
	ordinaryValue = regexp.MustCompile(`(?i)^(true|false|null|none|default|enabled|disabled|prod|production|staging|stage|development|test|` +
		`main|latest|admin|root|user|secret|password|string|https?|ingress|egress|public|private|allow|deny|unknown|` +
		`[0-9]{1,5}|v?[0-9]{1,3}(\.[0-9]{1,3}){1,2}|0\.0\.0\.0(/0)?|::/0|localhost|[a-z]{2,12}(-gov)?-(north|south|east|west|central)[a-z]*-?[0-9][a-z]?)$`)
	cloudID   = regexp.MustCompile(`^(arn:aws[\w-]*:\S+|[a-z]{1,10}-[0-9a-f]{8}([0-9a-f]{9})?|(projects|/subscriptions)/\S+|[0-9.]{7,15}/[0-9]{1,2})$`)
	plainWord = regexp.MustCompile(`^[A-Za-z][a-z]*([-_][a-z]+)*([-_]?[0-9]{1,4})?$`)
	generated = regexp.MustCompile(`^[\w+/=!@#$%^&*-]{16,}$`)
)

// sensitive is what a plan declares to be secret.
type sensitive struct {
	masker *secret.Masker
	// sources names where each secret that is worth tracing is declared, such as var.token.
	sources map[string]string
	words   map[string]bool
	// public holds the names in the plan's addresses, which come from the source and cannot be secret.
	public map[string]bool
	seen   map[string]bool
	// opened counts the documents within documents that are being taken apart.
	opened int
}

// learn finds every value that a plan marks as sensitive, in any of its sections.
func learn(d *Document, masker *secret.Masker) *sensitive {
	s := &sensitive{
		masker: masker, sources: map[string]string{}, words: map[string]bool{}, public: map[string]bool{}, seen: map[string]bool{},
	}
	entries := slices.Concat(d.changes, d.drift, d.deferred)
	for _, e := range entries {
		for _, step := range parseAddress(e.address).steps() {
			s.public[step.name[strings.LastIndexByte(step.name, '.')+1:]], s.public[strings.Trim(step.key, `[]"`)] = true, true
		}
	}
	s.learnConfiguration(d)
	for _, found := range [][]covered{d.coveredInChanges(entries), d.states()} {
		for _, c := range found {
			s.leaves(c.value, c.from)
		}
	}
	return s
}

func (s *sensitive) learnConfiguration(d *Document) {
	values := d.sections["variables"].Map()
	d.configModules(func(prefix string, module, call gjson.Result) {
		arguments := call.Get("expressions").Map()
		for name, variable := range module.Get("variables").All() {
			if !variable.Get("sensitive").Bool() {
				continue
			}
			from := "var." + name.Str
			s.leaves(variable.Get("default"), from)
			s.leaves(arguments[name.Str].Get("constant_value"), from)
			if prefix == "" {
				s.leaves(values[name.Str].Get("value"), from)
			}
		}
		for name, output := range module.Get("outputs").All() {
			if output.Get("sensitive").Bool() {
				s.leaves(output.Get("expression.constant_value"), prefix+"output."+name.Str)
			}
		}
	})
	for name, variable := range d.sections["variables"].All() {
		s.masker.Named(name.Str, variable.Get("value").Str)
		s.masker.Conceal(name.Str, diff.DecodeJSON(variable.Get("value")))
	}
}

// leaves learns every scalar in a value.
func (s *sensitive) leaves(value gjson.Result, from string) {
	switch value.Type {
	case gjson.String:
		s.add(value.Str, from)
	case gjson.Number:
		s.add(value.Raw, from)
	case gjson.JSON:
		for inner := range value.Values() {
			s.leaves(inner, from)
		}
	default:
	}
}

func (s *sensitive) add(value, from string) {
	if value = strings.TrimSpace(value); s.hide(value, from) {
		s.trace(value, from)
	}
}

// hide learns a value, and reports whether it is hidden anywhere else.
func (s *sensitive) hide(value, from string) bool {
	if s.seen[value] {
		return true
	}
	if len(value) < minWord || secret.HasMarker(value) {
		return false
	}
	// Whoever declares a variable sensitive means it, even for an ID, or for a generated value that is made a key.
	declared := strings.HasPrefix(from, "var.")
	if s.public[value] && (!declared || !looksGenerated(value)) || ordinaryValue.MatchString(value) || !declared && cloudID.MatchString(value) {
		return false
	}
	s.seen[value] = true
	if len(value) < 8 || len(value) <= maxWord && plainWord.MatchString(value) {
		s.words[value] = true
		return true
	}
	s.masker.Hide(value)
	if strings.ContainsFunc(value, func(r rune) bool { return !isWordByte(byte(min(r, 0x7f))) && r != '-' && r != '_' }) {
		s.addForms(value, from)
	}
	s.addDocument(value, from)
	return true
}

// addForms hides a secret as other documents would spell it, and what stands out as a secret inside it.
func (s *sensitive) addForms(value, from string) {
	escaped, _ := json.Marshal(value)
	plain := diff.Encode(value)
	for _, form := range []string{
		string(escaped[1 : len(escaped)-1]), plain[1 : len(plain)-1], url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(value, "'", "''"),
	} {
		if form != value && !strings.Contains(value, "\n") {
			s.masker.Hide(form)
			s.trace(form, from)
		}
	}
	s.masker.Text(value)
	// A key keeps its lines when it is indented, and a script quotes its secrets.
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("\r\n\"", r) }) {
		if part = strings.TrimSpace(part); part != value && generated.MatchString(part) && looksGenerated(part) {
			s.masker.Hide(part)
			s.trace(part, from)
		}
	}
}

func looksGenerated(text string) bool {
	return strings.ContainsAny(text, "0123456789") && strings.ToLower(text) != text && strings.ToUpper(text) != text
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// hideWords replaces each short secret that stands as a word of its own.
func (s *sensitive) hideWords(text string) string {
	return s.hideWordsIf(text, func(string) bool { return true })
}

func (s *sensitive) hideWordsIf(text string, wanted func(word string) bool) string {
	if len(s.words) == 0 {
		return text
	}
	var b strings.Builder
	done := 0
	for i := 0; i+minWord <= len(text); i++ {
		afterEscape := i > 1 && text[i-2] == '\\' // The n of \n is no part of a word.
		if i > 0 && isWordByte(text[i-1]) && isWordByte(text[i]) && !afterEscape {
			continue
		}
		for end := min(len(text), i+maxWord); end >= i+minWord; end-- {
			if (end == len(text) || !isWordByte(text[end]) || !isWordByte(text[end-1])) && s.words[text[i:end]] && wanted(text[i:end]) {
				b.WriteString(text[done:i] + s.masker.Marker(text[i:end]))
				done, i = end, end-1
				break
			}
		}
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}
