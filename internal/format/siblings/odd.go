package siblings

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// The numbers of siblings that make a habit.
const (
	minInstances = 3
	minAffixed   = 3
	minShared    = 4
	minFormed    = 4
	minPlain     = 15
	minSpelt     = 2
)

// oddity is a verdict on one value, with the siblings that it rests on.
type oddity struct {
	model.OddValue
	siblings []value
}

func odd(kind model.Oddity, expected string, siblings []value) *oddity {
	return &oddity{model.OddValue{Oddity: kind, Expected: expected}, siblings}
}

// oddValues compares the new values of a file with those in the same place of its counterparts and neighbours.
func (c *comparison) oddValues(e edit) []model.OddValue {
	e.fresh = slices.DeleteFunc(slices.Clone(e.fresh), func(v value) bool { return !isComparable(v) })
	if len(e.fresh) == 0 {
		return nil
	}
	families := c.families(e)
	near := c.neighbours(e)
	for _, f := range families {
		for _, m := range f.others {
			if !slices.Contains(near, m.sheet) {
				near = append(near, m.sheet)
			}
		}
	}
	var found []model.OddValue
	for _, v := range e.fresh {
		var o *oddity
		for i := 0; o == nil && i < len(families); i++ {
			if o = families[i].borrowed(v); o == nil {
				o = families[i].clipped(v)
			}
		}
		if o == nil {
			o = c.amongPeers(v, near)
		}
		if o == nil || !c.mayShow(v) || slices.ContainsFunc(o.siblings, func(s value) bool { return !c.mayShow(s) }) {
			continue
		}
		o.Written, o.Count, o.Siblings = v.written(), len(o.siblings), samples(o.siblings)
		found = append(found, o.OddValue)
	}
	return found
}

// isComparable leaves out prose, code, switches and whatever is filled in later.
func isComparable(v value) bool {
	return v.field(0) != freeText && !model.IsUnknown(v.text) && !strings.ContainsAny(v.text, " \n") && !isVersion(v.text) && v.text != "true" && v.text != "false"
}

// borrowed finds a value that carries a counterpart's name, in a place where each carries its own.
func (f family) borrowed(v value) *oddity {
	// Applications share namespaces, which are named after one of them, and list the others that they work with.
	mayShare := strings.HasSuffix(strings.ToLower(v.field(0)), "namespace") || len(f.own.byPlace[v.place]) > 1
	if f.own.isIn(v.text) || !f.isEnvironment && mayShare {
		return nil
	}
	place := f.own.placeOf(v)
	for _, lender := range f.others {
		pattern, spelling := lender.blank(v.text)
		if spelling == "" || lender.isIn(f.own.file) || strings.HasPrefix(f.own.name, lender.name) {
			continue
		}
		// A list that also has the file's own name is one of peers.
		_, lends := lender.find(place, pattern)
		if _, hasOwn := f.own.find(place, pattern); !lends || hasOwn {
			continue
		}
		followers, agree := f.followers(place, pattern, v.text)
		if !agree || !f.isEnvironment && len(followers) < minInstances || !f.mirrors(lender) {
			continue
		}
		o := odd(model.Borrowed, strings.ReplaceAll(pattern, hole, f.own.name), followers)
		// One counterpart alone may really be the home of what both use, and the files of a folder are often parts of one thing.
		arePieces := !f.isEnvironment && path.Dir(lender.file) == path.Dir(v.file)
		o.Own, o.Other, o.Doubtful = f.own.name, lender.name, len(followers) == 1 && !f.spells(pattern) || arePieces
		return o
	}
	return nil
}

// spells reports whether the file has a pattern with its own name anywhere, or had it at the base.
func (f family) spells(pattern string) bool {
	return slices.ContainsFunc(slices.Concat(f.own.values, f.gone), func(v value) bool {
		blanked, _ := f.own.blank(v.text)
		return blanked == pattern
	})
}

// followers returns the counterparts' values that follow a pattern. It is false when several do not, or one shares the text.
func (f family) followers(place, pattern, text string) (followers []value, agree bool) {
	dissent := 0
	for _, m := range f.others {
		v, follows := m.find(place, pattern)
		switch {
		case !m.isIn(text) && slices.ContainsFunc(m.at(place), func(other value) bool { return other.text == text }):
			return nil, false
		case follows:
			followers = append(followers, v)
		case len(m.at(place)) > 0:
			dissent++
		}
	}
	return followers, 3*dissent <= len(followers)
}

// mirrors reports whether the file has or had its own name where a counterpart has its own. It is false for one that
// leans on the counterpart in many places.
func (f family) mirrors(other *member) bool {
	mirrored, borrowed := 0, 0
	for i, v := range slices.Concat(f.own.values, f.gone) {
		if pattern, spelling := f.own.blank(v.text); spelling != "" {
			if _, follows := other.find(f.own.placeOf(v), pattern); follows {
				mirrored++
			}
		} else if i < len(f.own.values) && other.isIn(v.text) {
			borrowed++
		}
	}
	return mirrored >= borrowed
}

// clipped finds a value that is another environment's without its first or last word, which all in that place have.
func (f family) clipped(v value) *oddity {
	pattern, spelling := f.own.blank(v.text)
	if !f.isEnvironment || spelling == "" || pattern == hole {
		return nil
	}
	place, whole := f.own.placeOf(v), ""
	var twins, rest []value
	for _, m := range append([]*member{f.own}, f.others...) {
		for _, other := range m.at(place) {
			theirs, _ := m.blank(other.text)
			lacks, extra := difference(pattern, theirs)
			switch {
			case m == f.own && other.text == v.text:
			case lacks == "" && len(words(extra)) == 1 && !isVersion(extra) && (strings.HasPrefix(theirs, extra) || strings.HasSuffix(theirs, extra)):
				whole, twins = theirs, append(twins, other)
			default:
				rest = append(rest, other)
			}
		}
	}
	_, affix := difference(pattern, whole)
	has := strings.HasSuffix
	if strings.HasPrefix(whole, affix) {
		has = strings.HasPrefix
	}
	all := slices.Concat(twins, rest)
	if len(twins) == 0 || len(all) < minAffixed && len(twins) < 2 || slices.ContainsFunc(all, func(other value) bool { return !has(other.text, affix) }) {
		return nil
	}
	return odd(model.Clipped, strings.ReplaceAll(whole, hole, spelling), all)
}

// amongPeers compares a value with all that stand in its place in some files, whichever environment they serve.
func (c *comparison) amongPeers(v value, sheets []*sheet) *oddity {
	var peers, beside []value
	for _, s := range sheets {
		for _, other := range s.byPlace[v.place] {
			if model.IsUnknown(other.text) || other.file == v.file && other.line == v.line {
				continue
			}
			if peers = append(peers, other); path.Dir(other.file) == path.Dir(v.file) {
				beside = append(beside, other)
			}
		}
	}
	if o := defaulted(v, beside); o != nil {
		return o
	}
	if slices.ContainsFunc(peers, func(other value) bool { return other.text == v.text }) {
		return nil
	}
	if o := misspelt(v, peers); o != nil && !c.wasWritten(v.text, sheets) && !c.isPath(v) {
		return o
	}
	return misshapen(v, peers)
}

// defaulted finds the one Argo CD application of a folder that is left in the default project.
func defaulted(v value, peers []value) *oddity {
	if v.text != "default" || !isProject(v) || len(peers) < minShared || len(distinct(peers)) > 1 || peers[0].text == v.text {
		return nil
	}
	return odd(model.Defaulted, peers[0].text, peers)
}

func misspelt(v value, peers []value) *oddity {
	byText := map[string][]value{}
	for _, other := range peers {
		byText[other.text] = append(byText[other.text], other)
	}
	for _, text := range distinct(peers) {
		own, theirs := difference(v.text, text)
		if len(byText[text]) >= minSpelt && len(theirs) >= 5 && len(pieces(own)) == 1 && isLetter(own[0]) && own[0] == theirs[0] && isOneSlip(own, theirs) && !strings.Contains(v.file, own) {
			return odd(model.Misspelt, text, byText[text])
		}
	}
	return nil
}

// wasWritten reports whether a file that the change leaves alone has a text.
func (c *comparison) wasWritten(text string, sheets []*sheet) bool {
	return slices.ContainsFunc(sheets, func(s *sheet) bool {
		return !c.change.Changed(s.file) && slices.ContainsFunc(s.values, func(v value) bool { return strings.Contains(v.text, text) })
	})
}

// isPath reports whether a value names a file or folder that lies beside its own file.
func (c *comparison) isPath(v value) bool {
	name := path.Join(path.Dir(v.file), v.text)
	return c.change.Head.IsFile(name) || c.change.Head.IsDir(name)
}

// form is what a text looks like.
type form string

const (
	urlForm     form = "url"
	hostForm    form = "host"
	arnForm     form = "arn"
	rangeForm   form = "range"
	addressForm form = "address"
	fileForm    form = "file"
	nameForm    form = "name"
	otherForm   form = ""
)

var fileEndings = []string{".xml", ".json", ".yaml", ".yml", ".txt", ".csv", ".toml", ".conf", ".ini", ".log"}

func formOf(text string) form {
	_, notRange := netip.ParsePrefix(text)
	_, notAddress := netip.ParseAddr(text)
	isPlain := strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	switch {
	case strings.Contains(text, "://"):
		return urlForm
	case strings.HasPrefix(text, "arn:"):
		return arnForm
	case notRange == nil:
		return rangeForm
	case notAddress == nil:
		return addressForm
	case isPlain && slices.Contains(fileEndings, path.Ext(text)):
		return fileForm
	case isPlain && strings.Contains(text, "."):
		return hostForm
	case isPlain:
		return nameForm
	default:
		return otherForm
	}
}

// confusions holds, for the form of all the others, the forms that people write in its place by mistake.
var confusions = map[form][]form{urlForm: {hostForm}, hostForm: {urlForm}, arnForm: {nameForm}, nameForm: {fileForm, urlForm, arnForm}}

func misshapen(v value, peers []value) *oddity {
	texts := distinct(peers)
	// Argo CD writes an OCI registry without a scheme.
	if len(texts) < minFormed || v.field(0) == chartRepository {
		return nil
	}
	usual := formOf(texts[0])
	if usual == nameForm && len(texts) < minPlain || !slices.Contains(confusions[usual], formOf(v.text)) ||
		slices.ContainsFunc(texts, func(text string) bool { return formOf(text) != usual }) {
		return nil
	}
	return odd(model.Misshapen, string(usual), peers)
}

func distinct(values []value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.text
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
