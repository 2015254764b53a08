package siblings

import (
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

const (
	// maxFileSize leaves out bundles, which nobody writes by hand.
	maxFileSize = 256 << 10
	maxText     = 300
	maxDepth    = 40
)

// value is one text in a file, in whatever language.
type value struct {
	file string
	line int
	// kind is that of its Kubernetes object, or the type of its resource or outermost block.
	kind string
	// path holds the fields that lead to it. A list adds none, and an entry with a name and a value adds that name.
	path []string
	// place is the kind and the path as one text.
	place string
	text  string
}

// field returns the name that stands some steps above the value, or "".
func (v value) field(up int) string {
	if up >= len(v.path) {
		return ""
	}
	return v.path[len(v.path)-1-up]
}

func (v value) under(steps ...string) bool {
	return len(v.path) >= len(steps) && slices.Equal(v.path[len(v.path)-len(steps):], steps)
}

func (v value) written() model.Written {
	at := model.Anchor("value/"+v.place+"="+v.text, source.At(v.file, v.line))
	return model.Written{At: at, File: v.file, Field: v.field(0), Text: v.text}
}

// sheet is the values of one file, in its order.
type sheet struct {
	file    string
	values  []value
	byPlace map[string][]value
	// sensitive holds the names of the variables and outputs that it marks so, whose values it leaves out.
	sensitive []string
}

func (s *sheet) add(kind string, steps []string, line int, text string) {
	if text != "" && len(text) <= maxText && len(steps) > 0 {
		v := value{file: s.file, line: line, kind: kind, path: slices.Clone(steps), place: kind + " " + strings.Join(steps, " "), text: text}
		s.values, s.byPlace[v.place] = append(s.values, v), append(s.byPlace[v.place], v)
	}
}

// addLines takes each line of a longer text as a value, and NAME=text as a field.
func (s *sheet) addLines(kind string, steps []string, first int, text string) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		name, rest, assigns := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(line, "#"), strings.HasPrefix(line, "//"):
		case assigns && name != "" && !strings.ContainsAny(name, " \t\"':{$"):
			s.add(kind, append(slices.Clip(steps), name), first+i, strings.Trim(rest, "\"', \t"))
		default:
			s.add(kind, append(slices.Clip(steps), freeText), first+i, line)
		}
	}
}

// freeText is the field of a line that is only searched for names, since it has no place to compare.
const freeText = "line"

func isHCL(name string) bool {
	return slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl", ".nomad"}, path.Ext(name)) && !strings.HasPrefix(path.Base(name), ".")
}

func isReadable(name string) bool { return source.IsYAML(name) || isHCL(name) }

// reader reads the files of one side, each once.
type reader struct {
	env    format.Env
	sheets map[string]*sheet
}

// sheet is empty for a file that cannot be read. Whoever loads that file says why.
func (r reader) sheet(name string) *sheet {
	if s := r.sheets[name]; s != nil {
		return s
	}
	s := &sheet{file: name, byPlace: map[string][]value{}}
	r.sheets[name] = s
	switch text, err := r.env.Tree.Text(name); {
	case err != nil || len(text) > maxFileSize:
	case isHCL(name):
		s.readHCL(r.env)
	default:
		s.readYAML(r.env, text)
	}
	return s
}

func (r reader) all(names []string) []*sheet {
	r.env.Tree.Prefetch(names)
	sheets := make([]*sheet, len(names))
	for i, name := range names {
		sheets[i] = r.sheet(name)
	}
	return sheets
}
