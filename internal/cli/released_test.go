package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/schema"
)

// fieldLines lists each field of a format with its type, and each value that it may take.
func fieldLines(name string, s *schema.Schema) []string {
	var lines []string
	if name != "" {
		lines = []string{strings.TrimSpace(name + " " + string(s.Kind) + map[bool]string{true: " or null"}[s.Nullable])}
	}
	for _, value := range s.Enum {
		lines = append(lines, name+" = "+value)
	}
	if s.Element != nil {
		lines = append(lines, fieldLines(name+"[]", s.Element)...)
	}
	for key, field := range s.Fields {
		lines = append(lines, fieldLines(strings.TrimPrefix(name+"."+key, "."), field)...)
	}
	return lines
}

func commandLines() []string {
	var lines []string
	for _, cmd := range rootCommand().Commands() {
		lines = append(lines, cmd.Name())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, cmd.Name()+" --"+f.Name)
			if f.Shorthand != "" {
				lines = append(lines, cmd.Name()+" -"+f.Shorthand)
			}
		})
	}
	return lines
}

// TestReleased fails when something that people depend on is gone or has another type.
// An addition passes, and `make golden` records it. Nothing ever takes a line out of the record.
func TestReleased(t *testing.T) {
	for name, now := range map[string][]string{
		"input":    fieldLines("", schema.For[model.Input]()),
		"report":   fieldLines("", schema.For[report.Report]()),
		"settings": fieldLines("", schema.For[config.Settings]()),
		"rules":    policy.BuiltinIDs(),
		"commands": commandLines(),
	} {
		file := testdata + "/released/" + name + ".txt"
		text, err := os.ReadFile(file)
		if err != nil && !*update {
			t.Fatal(err)
		}
		recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		for _, line := range recorded {
			if !slices.Contains(now, line) {
				t.Errorf("%s lists %q, which is gone or has changed. It is released, so add to it instead", file, line)
			}
		}
		if *update {
			matchesFile(t, file, strings.Join(slices.Compact(slices.Sorted(slices.Values(append(recorded, now...)))), "\n")+"\n")
		}
	}
}
