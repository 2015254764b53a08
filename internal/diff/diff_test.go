package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestALineDiffShowsHeadingsAndNoNeighbours(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  other: 1\n  b:\n    # why\n    word: hush\n    size: OLD\n": "@line 6| a:|   b:|-    size: OLD|+    size: NEW",
		"[a]\nx = 1\n[b]\nword = hush\nsize = OLD\n":                       "@line 5| [b]|-size = OLD|+size = NEW",
		"if ($key != \"hush\") {\n  - name: a\n    x: OLD\n":               "@line 3| if …|   - name: a|-    x: OLD|+    x: NEW",
		"word=hush\nsize=OLD\n":                                            "@line 2|-size=OLD|+size=NEW",
		"a {\n  x OLD;\n  word hush;\n  b {\n    y OLD;\n  }\n}\n":         "@line 2| a {|-  x OLD;|+  x NEW;|   b {|-    y OLD;|+    y NEW;",
	} {
		fields := Manifest(map[string]any{"file": text}, map[string]any{"file": strings.ReplaceAll(text, "OLD", "NEW")})
		if got := strings.Join(fields[0].Lines, "|"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestALineDiffAccountsForEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := func() (lines []string) {
		for range random.IntN(30) {
			lines = append(lines, strings.Repeat(" ", random.IntN(4))+[]string{"", "[a]", "b:", "c", "# d"}[random.IntN(5)])
		}
		return lines
	}
	for range 500 {
		old, current := text(), text()
		left, right := slices.Clone(old), slices.Clone(current)
		for _, line := range outlinedDiff(old, current) {
			switch line[0] {
			case '+':
				left = append(left, line[1:])
			case '-':
				right = append(right, line[1:])
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(left)), slices.Sorted(slices.Values(right))) {
			t.Fatalf("%q to %q gives %q", old, current, outlinedDiff(old, current))
		}
	}
}

func TestAnEmptyBlockThatComesOrGoesIsAChange(t *testing.T) {
	action := func(count, block []any) map[string]any {
		return map[string]any{"action": []any{map[string]any{"count": count, "block": block}}}
	}
	there := []any{map[string]any{"custom_response": []any{}}}
	var told []string
	for _, f := range Attributes(action(there, []any{}), action(nil, there)) {
		told = append(told, fmt.Sprintf("%s %q %q", f.Path, f.From, f.To))
	}
	if want := []string{`action.block "" "{}"`, `action.count "{}" ""`}; !slices.Equal(told, want) {
		t.Errorf("it gives %q, want %q", told, want)
	}
	if fields := Attributes(action(there, []any{}), action([]any{map[string]any{}}, nil)); len(fields) > 0 {
		t.Errorf("other forms of nothing give %+v", fields)
	}
}
