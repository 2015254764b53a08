package provider

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/planreview/planreview/internal/format/terraform/schemas"
)

func takes(kind string, path ...string) bool {
	block := schemas.Set{}.Of("resource", kind)
	for _, step := range slices.DeleteFunc(slices.Clone(path[:len(path)-1]), func(step string) bool { return step == "*" }) {
		block = block.Nested(step).Block
	}
	return block != nil && block.Has(path[len(path)-1])
}

func TestTablesNameRealArguments(t *testing.T) {
	for _, table := range []string{"names.txt", "guards.txt"} {
		for kind, lines := range rows(table) {
			for _, argument := range slices.Concat(lines...) {
				if argument != "*" && !takes(kind, argument) {
					t.Errorf("%s: %s has no %s", table, kind, argument)
				}
			}
		}
	}
	for kind, lines := range rows("limits/*.txt") {
		for _, words := range lines {
			l, err := parseLimit(words)
			if err != nil || !strings.Contains(kind, "/") && !takes(kind, l.Path...) {
				t.Errorf("%s %v: %v", kind, words, err)
			}
			if must := l.Breach("abcdef"); must != "" && l.example == "" {
				t.Errorf("%s %v refuses a plain word, which must %s", kind, words, must)
			}
		}
	}
}

func TestBreach(t *testing.T) {
	for _, c := range []struct{ limit, value, want string }{
		{"length=3..4", "ab", "have 3 to 4 characters, and has 2"},
		{"length=3..4", "äöüß", ""},
		{"length=3..4", "", ""},
		{"chars=[a-z]", "a_b", "hold only `[a-z]`"},
		{"chars=[a-z]", "aé", ""},
		{"first=[a-z]", "1a", "start with one of `[a-z]`"},
		{"first=[0-9] like=1.2", "v1.2", "be written like `1.2`"},
		{"last=[a-z]", "a-", "end with one of `[a-z]`"},
		{"range=-1..255", "-1", ""},
		{"range=-1..255", "256", "be from -1 to 255"},
		{"range=1024..4096 step=1024", "1500", "be from 1024 to 4096, in steps of 1024"},
		{"range=1024..4096 step=1024", "2 GB", ""},
		{"among=256,512 upto=512", "300", "be one of 256, 512"},
		{"among=256,512 upto=512", "1024", ""},
	} {
		l, err := parseLimit(strings.Fields("name " + c.limit))
		if got := l.Breach(c.value); err != nil || got != c.want {
			t.Errorf("%q under %s gives %q and %v, want %q", c.value, c.limit, got, err, c.want)
		}
	}
}

func TestEveryRFC1035LabelNamesANetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z]([-a-z0-9]{0,61}[a-z0-9])?`).Draw(t, "name")
		for _, l := range Of("google_compute_network").Limits() {
			if l.Breach(name) != "" || l.Breach(name+"_") == "" {
				t.Fatalf("%q must %s", name, l.Breach(name))
			}
		}
	})
}
