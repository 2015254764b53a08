package yamldoc

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/model"
)

func TestAnchorsMergeKeysAndEmptyDocuments(t *testing.T) {
	docs, fault := Parse([]byte("---\n# nothing\n---\nbase: &base\n  port: 80\n  mode: 0644\nweb:\n  <<: *base\n  port: \"81\"\n  since: 2024-01-02\n---\n"))
	if fault != nil || len(docs) != 1 {
		t.Fatalf("%d documents, %v", len(docs), fault)
	}
	web := model.Node{Value: docs[0].Value}.Get("web")
	if got, _ := json.Marshal(web.Value); string(got) != `{"mode":420,"port":"81","since":"2024-01-02"}` {
		t.Errorf("web is %s", got)
	}
	top := docs[0].In("a.yaml")
	if own, inherited := top.Get("web", "port").Range().Line, top.Get("web", "mode").Range().Line; own != 9 || inherited != 6 {
		t.Errorf("the lines are %d and %d, want 9 and 6", own, inherited)
	}
}

func TestFaultsNameTheCauseAndNeverAValue(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		"z: 0\na:\n  b: 1\n  c:\n    d: 2\n   e: 3\nf: 4\n": "line 6: did not find expected key",
		bomb:                            "aliases expand",
		"a: &a [*a]\n":                  "alias to itself",
		"a: 1\npassword: *c4naryPw9x\n": "line 2: an alias names",
		"a: 1\nb: caf\xe9 c4nary\n":     "line 2: it is not saved as UTF-8",
		"[" + strings.Repeat("1,", MaxValues+1) + "1]":      "more than 1000000 values",
		"a: 1\nb: c4nary: d\n":                              "line 2: mapping values",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested more than",
	} {
		if _, fault := Parse([]byte(text)); fault == nil || !strings.Contains(fault.Error(), want) || strings.Contains(fault.Error(), "c4nary") {
			t.Errorf("%.40q gives %v, want %q", text, fault, want)
		}
	}
}

func TestAStreamOfJSONObjectsKeepsItsLines(t *testing.T) {
	docs, fault := Parse([]byte("{\n\t\"a\": 1\n}\n\n{\n\t\"b\": \"x\\/y\"\n}\n"))
	if fault != nil || len(docs) != 2 {
		t.Fatalf("%d documents, %v", len(docs), fault)
	}
	if b := docs[1].In("a.json").Get("b"); b.Text() != "x/y" || b.Range().Line != 6 {
		t.Errorf("b is %q on line %d", b.Text(), b.Range().Line)
	}
}

func TestJSONMayEscapeACharacterAsTwo(t *testing.T) {
	docs, fault := Parse([]byte(`{"a": "\ud83d\uDE00 \\ud83d\\ude00"}`))
	if fault != nil || docs[0].In("a.json").Get("a").Text() != `😀 \ud83d\ude00` {
		t.Errorf("it gives %v, %v", docs, fault)
	}
}

func TestFollowFindsElementsByKey(t *testing.T) {
	built, _ := Parse([]byte("containers: [{name: proxy}, {name: api, args: [serve, --port=80]}]"))
	patch, _ := Parse([]byte("containers:\n  - name: api\n    args:\n      - --port=80\n"))
	root, top := model.Node{Value: built[0].Value}, patch[0].In("patch.yaml")
	if found, steps := top.Follow(root, model.Path{"containers", "1", "args", "1"}); steps != 4 || found.Range().Line != 4 {
		t.Errorf("the argument is %d steps down, on line %d", steps, found.Range().Line)
	}
	if _, steps := top.Follow(root, model.Path{"containers", "0", "name"}); steps != 1 {
		t.Errorf("the patch does not have the proxy, yet goes %d steps", steps)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &a {b: [1, 2.5, ~]}\nc: {<<: [*a], d: |\n  x\n}\n---\n{\"e\":\t\"\\/\"}")
	f.Fuzz(func(t *testing.T, text string) {
		docs, _ := Parse([]byte(text))
		for _, doc := range docs {
			if _, err := json.Marshal(doc.Value); err != nil {
				t.Errorf("%q is not JSON data: %v", text, err)
			}
			if span := doc.In("a.yaml").Get("a", "b").Span(); span.Last() < span.Line {
				t.Errorf("the span is %+v", span)
			}
		}
	})
}
