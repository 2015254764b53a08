// Package source names places in authored files and decodes those files' text.
package source

import (
	"bytes"
	"fmt"
	"path"

	"golang.org/x/text/encoding/unicode"
)

// IsYAML reports whether a file's name is that of a YAML file.
func IsYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// Range is a run of lines in a file. File is a slash-separated path from the repository root.
// Lines count from 1, and EndLine is 0 for a single line.
type Range struct {
	File    string
	Line    int
	EndLine int
}

// At returns the range of one line.
func At(file string, line int) Range { return Range{File: file, Line: line} }

// Last returns the range's final line.
func (r Range) Last() int { return max(r.Line, r.EndLine) }

// String returns the file:line form that editors follow.
func (r Range) String() string { return fmt.Sprintf("%s:%d", r.File, r.Line) }

// Decode returns text as UTF-8 with LF line ends and no byte order mark. Line numbers are kept.
func Decode(data []byte) []byte {
	if order, ok := utf16Order(data); ok {
		if decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if bytes.Contains(data, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	} else if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data
}

// IsUTF16 reports whether Decode would read data as UTF-16, which some tools refuse.
func IsUTF16(data []byte) bool {
	_, is := utf16Order(data)
	return is
}

// utf16Order recognises UTF-16 by its mark, or by the zero bytes beside two opening ASCII characters.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	case len(data) < 4:
		return unicode.LittleEndian, false
	case data[0] == 0 && data[2] == 0:
		return unicode.BigEndian, data[1] != 0 && data[3] != 0
	default:
		return unicode.LittleEndian, data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0
	}
}
