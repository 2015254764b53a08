package embedded

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
)

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	// The annotations of both nginx ingress controllers, and the keys of their ConfigMaps.
	nginxSnippet = lazy(`^(nginx\.[\w.]+/[\w-]+|main|http|server|location|stream)-snippets?$`)
	// Other programs have braces and semicolons too, but not these directives.
	nginxDirective = lazy(`(?m)^\s*(proxy_pass|proxy_set_header|fastcgi_pass|try_files|server_name|worker_connections)\s+[^=\s].*;`)
	nginxOpening   = lazy(`^[a-z_]+( [^=:].*| )?[;{]\s*(#.*)?$`)
	firewallRule   = lazy(`(?m)^\s*Sec(Rule\w*|Action|Audit\w+|Re(quest|sponse)Body\w+)\s`)
)

// declared returns the language that a text's name, use or own words state, or "".
func declared(t text) model.Language {
	content := strings.TrimSpace(t.content)
	firstLine, _, _ := strings.Cut(content, "\n")
	ext := path.Ext(t.name)
	switch {
	case t.isCommand:
		return model.Shell
	case slices.Contains([]string{".tpl", ".tmpl", ".template", ".gotmpl", ".j2", ".erb", ".md", ".txt"}, ext):
		return ""
	case strings.HasPrefix(content, "#!"):
		if slices.ContainsFunc(strings.Fields(firstLine[2:]), isShell) {
			return model.Shell
		}
		return ""
	case ext == ".sh", ext == ".bash":
		return model.Shell
	case ext == ".yaml", ext == ".yml", strings.TrimSpace(firstLine) == "#cloud-config", t.name == "values", t.name == "valuesContent":
		return model.YAML
	case ext == ".json" && strings.IndexAny(content, "{[") == 0, isPolicy(t.name) && strings.HasPrefix(content, "{") && strings.Contains(content, `"Statement"`),
		t.name == "container_definitions" && strings.HasPrefix(content, "["):
		return model.JSON
	case ext == ".toml":
		return model.TOML
	case ext == ".xml" && strings.HasPrefix(content, "<"), strings.HasPrefix(content, "<?xml "):
		return model.XML
	case isFirewallDirective(opening(content)) && firewallRule().MatchString(content):
		return model.ModSecurity
	case strings.Contains(t.name, "snippet") && !strings.Contains(t.name, "modsecurity") && nginxSnippet().MatchString(t.name), t.name == "nginx.conf",
		strings.Contains(content, ";") && !strings.Contains(content, "<<") && nginxOpening().MatchString(opening(content)) && nginxDirective().MatchString(content):
		return model.Nginx
	default:
		return ""
	}
}

func isPolicy(name string) bool { return strings.Contains(strings.ToLower(name), "polic") }

// opening returns the first line that is no comment.
func opening(content string) string {
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line
		}
	}
	return ""
}

// inferred returns the language of a text that states none, from what it was on the other side, or "".
func inferred(cache *format.Cache, was, is text) model.Language {
	language, start := declared(was), opening(was.content)
	switch {
	case !resemble(was.content, is.content):
		return ""
	case language != "":
	case strings.HasPrefix(start, "{") && strings.HasPrefix(opening(is.content), "{") && strings.Contains(was.content, `":`):
		language = model.JSON
	case strings.Contains("\n"+was.content, "\n[["):
		// Without an array of tables, it may be an INI file that happened to be TOML.
		language = model.TOML
	case strings.Contains(was.content, ":\n"):
		if p := parse(cache, was, model.YAML); p == nil || len(p.documents) == 0 || !isSettings(p.documents[0]) {
			return ""
		}
		language = model.YAML
	}
	return language
}

// resemble reports whether a text was edited and not replaced: it is one line, or keeps half of its lines.
func resemble(was, is string) bool {
	lines, kept := map[string]bool{}, 0
	for line := range strings.Lines(is) {
		lines[line] = true
	}
	for line := range strings.Lines(was) {
		if lines[line] {
			kept++
		}
	}
	return 2*kept >= strings.Count(strings.TrimSpace(was), "\n")
}

// isSettings tells nested settings from prose that happens to be YAML.
func isSettings(document any) bool {
	nested, plain := false, true
	model.Node{Value: document}.Walk(func(n model.Node) bool {
		_, isMap := n.Value.(map[string]any)
		nested = nested || isMap && len(n.At.Path) > 0
		plain = plain && (len(n.At.Path) == 0 || !strings.Contains(n.At.Path[len(n.At.Path)-1], " "))
		return len(n.At.Path) < 2
	})
	return nested && plain
}
