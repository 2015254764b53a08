package siblings

import (
	"bytes"
	"slices"
)

const (
	// maxSearches bounds the names that one review looks up, and maxMatches the files that are parsed for each.
	maxSearches = 16
	maxMatches  = 60
)

// search is a look through the files of some languages for one name.
type search struct {
	kind, name string
	languages  languages
}

type languages struct{ yaml, hcl bool }

func languageOf(file string) languages { return languages{yaml: !isHCL(file), hcl: isHCL(file)} }

type matches struct {
	sheets   []*sheet
	complete bool
}

// mentioning parses the files of the head whose text passes a test. Past a limit it returns none, and false.
func (c *comparison) mentioning(about search, holds func(text []byte) bool) ([]*sheet, bool) {
	if m, known := c.searched[about]; known || len(c.searched) >= maxSearches {
		return m.sheets, m.complete
	}
	c.searched[about] = matches{}
	var found []string
	for name, text := range c.head.env.Tree.Texts(func(name string) bool {
		return c.counts(name) && (isHCL(name) && about.languages.hcl || !isHCL(name) && about.languages.yaml)
	}) {
		if len(text) <= maxFileSize && holds(text) {
			if found = append(found, name); len(found) > maxMatches {
				return nil, false
			}
		}
	}
	c.searched[about] = matches{c.head.all(found), true}
	return c.searched[about].sheets, true
}

// holding tests for any of some texts.
func holding(texts ...string) func([]byte) bool {
	return func(file []byte) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(file, []byte(text)) })
	}
}

// holdingLike tests for a mark of the kind, together with a name or something near it.
func (k named) holdingLike(name string) func([]byte) bool {
	// A near name has one of the words whole, or one half of the only word.
	clues := words(name)
	if len(clues) == 1 {
		clues = []string{name[:len(name)/2], name[len(name)/2:]}
	}
	isMarked, hasClue, judged := holding(k.marks...), holding(clues...), map[string]bool{name: true}
	return func(file []byte) bool {
		if !isMarked(file) || !hasClue(file) {
			return false
		}
		for token := range bytes.FieldsFuncSeq(file, isNoNameRune) {
			if len(token) > 2*len(name)+maxWord || !hasClue(token) {
				continue
			}
			isLike, known := judged[string(token)]
			if !known {
				isLike = k.nearest(name, []string{string(token)}) != ""
				judged[string(token)] = isLike
			}
			if isLike {
				return true
			}
		}
		return false
	}
}

// maxWord is the length of the longest word by which two like names are taken to differ.
const maxWord = 16

func isNoNameRune(r rune) bool {
	return r > 0x7f || !isWordByte(byte(r)) && r != '-' && r != '_' && r != '.' && r != '/'
}
