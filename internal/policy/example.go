package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/planreview/planreview/policies"
)

// ExampleMark ends the line of a bad example on which the finding belongs.
const ExampleMark = "<- here"

// Files maps paths to contents.
type Files map[string][]byte

// Example is a small repository with two changes to it: one on which a rule fires, and a look-alike on which it must not.
type Example struct {
	// Bad and Good hold only the files that each change writes. An empty file is one that it deletes.
	Base, Bad, Good Files
}

// ExampleOf returns the example of a built-in rule.
func ExampleOf(id string) (Example, error) {
	data, err := policies.FS.ReadFile(id + ".txtar")
	if err != nil {
		return Example{}, fmt.Errorf("the rule %s has no example", id)
	}
	return parseExample(id+".txtar", data)
}

func parseExample(archive string, data []byte) (Example, error) {
	parts := map[string]Files{"base": {}, "bad": {}, "good": {}}
	for _, file := range txtar.Parse(data).Files {
		part, name, _ := strings.Cut(file.Name, "/")
		if parts[part] == nil {
			return Example{}, fmt.Errorf("%s: %s is not under base/, bad/ or good/", archive, file.Name)
		}
		parts[part][name] = file.Data
	}
	return Example{Base: parts["base"], Bad: parts["bad"], Good: parts["good"]}, nil
}

// With returns the files after a change.
func (f Files) With(change Files) Files {
	files := maps.Clone(f)
	maps.Copy(files, change)
	maps.DeleteFunc(files, func(_ string, data []byte) bool { return len(data) == 0 })
	return files
}

// Diffs returns the bad and the good change, each as the hunks of its files under their names.
func (e Example) Diffs() (bad, good string) { return e.diff(e.Bad), e.diff(e.Good) }

func (e Example) diff(change Files) string {
	const context = 4
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(change)) {
		before, after := string(e.Base[name]), string(change[name])
		unified, _ := udiff.ToUnifiedDiff(name, name, before, udiff.Lines(before, after), context) // The edits are its own.
		for _, hunk := range unified.Hunks {
			b.WriteString("@@ " + name + " @@\n")
			for _, line := range hunk.Lines {
				mark := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}[line.Kind]
				b.WriteString(mark + strings.TrimSuffix(line.Content, "\n") + "\n")
			}
		}
	}
	return b.String()
}
