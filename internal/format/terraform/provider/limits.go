package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Limit is what a cloud asks of one argument. The tables in limits/ name their sources.
type Limit struct {
	// Path leads to the argument. A * stands for each of several blocks.
	Path []string
	// If must all hold, of the arguments beside it, for the limit to apply.
	If []Condition

	length, within *span
	step, upTo     int
	among          []string
	// example says better than first what is wanted.
	example            string
	chars, first, last *class
}

// Condition holds when an argument is, or lists, one of some values.
type Condition struct {
	Argument string
	Values   []string
}

type span struct{ least, most int }

func (s *span) lacks(n int) bool { return s != nil && (n < s.least || n > s.most) }

// class is a set of characters, as a regular expression writes it.
type class struct {
	text    string
	pattern func() *regexp.Regexp
}

// rejects passes over what is not ASCII, which the tables say nothing of.
func (c *class) rejects(r rune) bool {
	return c != nil && r >= ' ' && r <= '~' && !c.pattern().MatchString(string(r))
}

var limits = sync.OnceValue(func() map[string]func() []Limit {
	all := map[string]func() []Limit{}
	for name, lines := range rows("limits/*.txt") {
		all[name] = sync.OnceValue(func() []Limit {
			parsed := make([]Limit, len(lines))
			for i, words := range lines {
				parsed[i], _ = parseLimit(words) // A test reads every line.
			}
			return parsed
		})
	}
	return all
})

// Limits returns those of a type. The address of a registry module serves as a type too.
func (t Type) Limits() []Limit {
	if get := limits()[t.Name]; get != nil {
		return get()
	}
	return nil
}

func parseLimit(words []string) (Limit, error) {
	l := Limit{Path: strings.Split(words[0], ".")}
	for _, word := range words[1:] {
		var err error
		key, value, _ := strings.Cut(word, "=")
		bounds := &span{}
		set := &class{value, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(value) })}
		switch key {
		case "if":
			argument, values, _ := strings.Cut(value, ":")
			l.If = append(l.If, Condition{argument, strings.Split(values, ",")})
		case "length":
			_, err = fmt.Sscanf(value, "%d..%d", &bounds.least, &bounds.most)
			l.length = bounds
		case "range":
			_, err = fmt.Sscanf(value, "%d..%d", &bounds.least, &bounds.most)
			l.within = bounds
		case "step":
			l.step, err = strconv.Atoi(value)
		case "upto":
			l.upTo, err = strconv.Atoi(value)
		case "among":
			l.among = strings.Split(value, ",")
		case "like":
			l.example = value
		case "chars":
			l.chars = set
		case "first":
			l.first = set
		case "last":
			l.last = set
		default:
			err = fmt.Errorf("%q is no limit", key)
		}
		if err != nil {
			return l, err
		}
	}
	return l, nil
}

// Breach returns what a value fails to do, as a clause that follows "must", or "". An empty value counts as unset.
func (l Limit) Breach(value string) string {
	if value == "" {
		return ""
	}
	if n, err := strconv.Atoi(value); err == nil && (l.upTo == 0 || n <= l.upTo) {
		switch {
		case l.among != nil && !slices.Contains(l.among, strconv.Itoa(n)):
			return "be one of " + strings.Join(l.among, ", ")
		case l.step > 0 && (l.within.lacks(n) || n%l.step != 0):
			return fmt.Sprintf("be from %d to %d, in steps of %d", l.within.least, l.within.most, l.step)
		case l.within.lacks(n):
			return fmt.Sprintf("be from %d to %d", l.within.least, l.within.most)
		}
	}
	first, _ := utf8.DecodeRuneInString(value)
	last, _ := utf8.DecodeLastRuneInString(value)
	switch n := utf8.RuneCountInString(value); {
	case l.length.lacks(n):
		return fmt.Sprintf("have %d to %d characters, and has %d", l.length.least, l.length.most, n)
	case strings.ContainsFunc(value, l.chars.rejects):
		return "hold only `" + l.chars.text + "`"
	case l.first.rejects(first) && l.example != "":
		return "be written like `" + l.example + "`"
	case l.first.rejects(first):
		return "start with one of `" + l.first.text + "`"
	case l.last.rejects(last):
		return "end with one of `" + l.last.text + "`"
	default:
		return ""
	}
}
