package embedded

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
)

// blamed returns the language and the blamed line of each problem that going from one body to another brings.
func blamed(before, after map[string]any) string {
	var found []string
	texts := func(body map[string]any) []text { return gather((&model.Object{ID: "o", Body: body}).Root()) }
	for _, e := range edits(&format.Cache{}, texts(before), texts(after), 1) {
		for _, p := range e.problems() {
			line, _ := e.blame(p)
			found = append(found, strings.TrimSpace(fmt.Sprintf("%s:%d %s", e.after.language, line, p.name)))
		}
	}
	return strings.Join(found, ", ")
}

const (
	rule   = "SecRule REQUEST_URI \"@rx ^/a\" \\\n  \"id:1,\\\n  pass\"\n"
	server = "server {\n  listen 80;\n  location / {\n    proxy_pass http://a;\n    add_header A 'b';\n  }\n}\n"
	branch = "a:\n{{ if .x }}\n  b: 1\n{{ else }}\n  b: 2\n{{ end }}\nc:\n  d: 1\n  e: 2\n"
)

var newTexts = []struct{ name, content, want string }{
	{"a.yaml", "a:\n  b: 1\n c: 2\n", "YAML:3"},
	{"a.yaml", "a:\n  b: 1\n  b: 2\n", "YAML:3 b"},
	{"a.yaml", "a: !secret b\n---\na: 1\n", ""},
	{"a.yaml", "a: *elsewhere\nb: 1\n", ""},
	{"a.yaml", "a: {{ .a }}\nb: %B%\n", ""},
	{"a.yaml", "a: {{ .a }}\nb: 1\nc:\n  d\n  e: 1\n", "YAML:5"},
	{"a.yaml", "{{ .a }}: 1\n{{ .b }}: 1\n", ""},
	{"a.yaml", branch, ""},
	{"a.yaml.tpl", "a:\n  b: 1\n c: 2\n", ""},
	{"notes", "a:\n  b: 1\n c: 2\n", ""},
	{"user_data", "#cloud-config\nwrite_files:\n- path: /a.json\n  content: |\n    {\"a\": 1,}\n", "JSON:1"},
	{"a.json", "{\n\"a\": 1\n\"b\": 2\n}", "JSON:3"},
	{"a.json", "{\n\"a\": 1,\n\"a\": 2\n}", "JSON:3 a"},
	{"a.json", `{"//": "a", "//": "b", "c": 1, "c": 1}`, ""},
	{"a.json", "{\n// why\n\"a\": 1\n}", ""},
	{"a.json", "{\"a\": $PORT,\n\"b\": ${jsonencode({a = 1})}}", ""},
	{"a.json", "{\"a\": \"{{\",\n\"b\": [\"}}\"]}", ""},
	{"a.json", "{\"a\": 1}\n{\"a\": 2}\n", ""},
	{"policy", "{\"Statement\": [\n{\"Resource\": \"${aws_s3_bucket.a.arn}\"},\n]}", "JSON:3"},
	{"a.toml", "[a]\nb = \"c\\.d\"\n", "TOML:2"},
	{"a.toml", "[a]\nb = 1\nb = 2\n", "TOML:3"},
	{"a.toml", "[a]\nb = ${B}s\n", ""},
	{"a.toml", "a = " + strings.Repeat("[", 1000) + "\n\nb", ""},
	{"a.xml", "<a>\n<b>\n</a>\n", "XML:3"},
	{"a.xml", "<a b='1' b='2'/>", "XML:1 b"},
	{"a.xml", "<?xml version=\"1.1\" encoding=\"ISO-8859-1\"?>\n<a>&nbsp;</a>", ""},
	{"a.sh", "set -e\nif true; then\n  echo a\n", "shell:2"},
	{"run", "#!/usr/bin/env bash\necho \"a\n", "shell:2"},
	{"a.sh", "#!/usr/bin/env python3\nprint(1)\n", ""},
	{"a.sh", "a=$$(date)\necho $${a} ${attr.kernel.name} {{ env \"A\" }}\n", ""},
	{"a.sh", "if true; then\n  «unknown»\nfi\n", ""},
	{"a.sh", "true\n((gzip -d a; echo) | cat)\n", ""},
	{"config", server, ""},
	{"config", strings.Replace(server, "http", "'http", 1), "nginx:4"},
	{"config", strings.Replace(server, "80;", "80", 1), "nginx:2"},
	{"config", server + "}", "nginx:8"},
	{"config", "server {\n  server_name a;\n  location /a {}\n  location = /a {}\n  location /a {}\n}", "nginx:5 /a"},
	{"nginx.conf", "if ($a = 'b') { set $c \"${a}}\"; }\nlog_format a '1'\n'2';", ""},
	{"nginx.conf", "content_by_lua_block {\n ngx.say('a')\n}", ""},
	{"nginx.ingress.kubernetes.io/configuration-snippet", "more_set_headers \"A: b\"", "nginx:1"},
	{"haproxy.org/backend-config-snippet", "option forwardfor\nretries 3", ""},
	{"rules.conf", rule, ""},
	{"rules.conf", rule + rule, "ModSecurity:5 1"},
	{"rules.conf", rule + "SecRuleRemoveById 1\n" + rule, ""},
	{"rules.conf", strings.Replace(rule, ",\\", ",", 1), "ModSecurity:2 directive"},
	{"rules.conf", strings.Replace(rule, "\" \\", "\"", 1), "ModSecurity:2 directive"},
	{"rules.conf", strings.Replace(rule, "pass", "setvar:'|a|'", 1), "ModSecurity:3 setvar"},
	{"rules.conf", strings.Replace(rule, "pass", "setvar:'tx.a=|a|',setvar:!ip.b", 1), ""},
	{"rules.conf", "SecRuleEngine DetectionOnly\nSecRequestBodyAccess DetectionOnly\n", "ModSecurity:2 SecRequestBodyAccess"},
}

func TestNewTexts(t *testing.T) {
	for _, c := range newTexts {
		if got := blamed(nil, map[string]any{c.name: c.content}); got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.name, c.content, got, c.want)
		}
	}
}

func TestEdits(t *testing.T) {
	for _, c := range []struct{ why, name, content, from, to, want string }{
		{"the edit is to blame, and not where the parser stops", "config", server, "  }\n", "", "nginx:5"},
		{"an old fault stays quiet", "a.yaml", "a:\n  b: 1\n c: 2\n", "1", "3", ""},
		{"an old repeat stays quiet", "a.yaml", "a: 1\na: 2\nb: 1\n", "b: 1", "b: 2", ""},
		{"the new one of two is to blame", "a.yaml", "a: 1\nb: 2\n", "a:", "b:", "YAML:1 b"},
		{"an old broken rule hides nothing", "rules", "SecAction \"id:3\n" + rule + "SecAction id:2\n", "id:2", "id:1", "ModSecurity:5 1"},
		{"the base shows JSON", "settings", `{"a": 1, "b": 2}`, ",", "", "JSON:1"},
		{"the base shows that comments are new", "a.json", "{\n\"a\": 1\n}", "1", "1 // why", "JSON:2"},
		{"the base shows TOML", "agent.conf", "[[inputs]]\na = \"b\"\nc = 1\n", `"b"`, "b", "TOML:2"},
		{"INI is not TOML", "my.cnf", "[mysqld]\nport = 1\na = 1\n", "a = 1", "bind = 0.0.0.0", ""},
		{"the base shows YAML", "config", "a:\n  b:\n    c: 1\n", "b:", "b", "YAML:2"},
		{"prose is not YAML", "description", "Steps:\n- one\n- two\n", "- two", "then: two: three", ""},
		{"a text may take up another language", "config", "a:\n  b:\n    c: 1\n", "a:\n  b:\n    c: 1\n", "a {\n b: c: 1\n}\n", ""},
		{"the same branches parsed before", "a.yaml", branch, "  d: 1", "  d", "YAML:8"},
		{"a new branch may explain it", "a.json", "{\n\"a\": 1\n}", "1\n", "\n{{ if .a }}\n1\n{{ else }}\n2\n{{ end }}\n", ""},
	} {
		if got := blamed(map[string]any{c.name: c.content}, map[string]any{c.name: strings.Replace(c.content, c.from, c.to, 1)}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestCommands(t *testing.T) {
	for want, bodies := range map[string][]map[string]any{
		"shell:1": {
			{"command": []any{"/bin/sh", "-c"}, "args": []any{"echo 'a"}},
			{"command": "bash", "args": []any{"-euo", "pipefail", "-c", "echo 'a"}},
		},
		"": {
			{"command": []any{"python", "-c", "echo 'a"}},
			{"command": []any{"sh", "-c", "echo $0", "'a"}},
			{"command": []any{"sh", "run.sh", "-c", "'a"}},
		},
	} {
		for _, body := range bodies {
			if got := blamed(nil, body); got != want {
				t.Errorf("%v: got %q, want %q", body, got, want)
			}
		}
	}
}

func TestGarbledTextsAreNeverQuoted(t *testing.T) {
	const word = "hunter2"
	random, noise := rand.New(rand.NewPCG(1, 2)), []string{word, "*" + word, "<" + word, "\\", "\"", "'", "\n", "{", "}", "{{", "${", "#", ";", "\x00"}
	for range 3000 {
		c := newTexts[random.IntN(len(newTexts))]
		content := c.content
		for range 1 + random.IntN(3) {
			at := random.IntN(len(content))
			content = content[:at] + noise[random.IntN(len(noise))] + content[at+random.IntN(2):]
		}
		for _, e := range edits(&format.Cache{}, []text{{name: c.name, content: c.content}}, []text{{name: c.name, content: content}}, 1) {
			for _, p := range e.problems() {
				if line, _ := e.blame(p); line < 1 || strings.Contains(p.cause, word) {
					t.Fatalf("%s %q: line %d: %s", c.name, content, line, p.cause)
				}
			}
		}
	}
}
