package siblings

import (
	"fmt"
	"maps"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/tree"
)

type files map[string]string

// compare returns the comparison of a change that writes some files, with a line for each slip.
func compare(t *testing.T, base, writes files) (c *comparison, told []string) {
	t.Helper()
	side := func(all ...files) *tree.Tree {
		data := map[string][]byte{}
		for _, some := range all {
			for name, text := range some {
				data[name] = []byte(text)
			}
		}
		return tree.Memory(data)
	}
	r := format.NewRun(tree.Compare(side(base), side(base, writes)), nil)
	t.Cleanup(r.Close)
	c = newComparison(r)
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		s := c.slips(name)
		for _, o := range s.Odd {
			told = append(told, fmt.Sprint(o.At.Locate()[0].Line, " ", o.Oddity, " ", o.Expected, map[bool]string{true: "?"}[o.Doubtful]))
		}
		for _, twin := range s.Twins {
			told = append(told, "twin "+twin.Twin.Name)
		}
		for _, n := range s.Renames {
			told = append(told, "left "+n.Old)
		}
		for _, source := range s.Sources {
			told = append(told, "source "+source.Text)
		}
	}
	return c, told
}

// each writes one file for each name, which replaces the @ in its path and text.
func each(file, text string, names ...string) files {
	all := files{}
	for _, name := range names {
		all[strings.ReplaceAll(file, "@", name)] = strings.ReplaceAll(text, "@", name)
	}
	return all
}

func TestSlips(t *testing.T) {
	const (
		project = "kind: Application\nspec: {project: %s}\n"
		job     = "job \"a\" {\n group \"a\" {\n service {\n name = \"%s\"\n}\n}\n}\n"
		caller  = "job \"b\" {\n template {\n data = <<E\nURL=redis://%s.service.consul\nE\n}\n}\n"
		service = "kind: Service\nmetadata: {name: %s, namespace: shop}\n"
		pods    = "kind: Deployment\nspec: {template: {metadata: {labels: {app: %s}}}}\n"
		role    = "resource \"aws_iam_role\" \"a\" { name = \"%s\" }\n"
	)
	f := fmt.Sprintf
	hosts := each("envs/@/values.yaml", "self: web.@.example\ndb: db.@.example\n", "east", "west", "north")
	pair := each("envs/@/values.yaml", "self: web.@.example\n", "east", "west")
	pair["envs/west/values.yaml"] += "mail: mail.west.example\n"
	apps := each("apps/@/release.yaml", "name: @\nclaim: @-data\nnamespace: @\n", "mail", "wiki", "shop", "chat")
	marked := each("env/@.tfvars", "conn = \"horse-@\"\n", "dev", "qa", "prod")
	open := maps.Clone(marked)
	marked["main.tf"] = "variable \"conn\" { sensitive = true }\n"
	class := files{"class.yaml": "kind: StorageClass\nmetadata: {name: fast-block}\n"}
	for name, tt := range map[string]struct {
		base, writes files
		want         string
	}{
		"another cluster's host":   {hosts, files{"envs/east/values.yaml": "self: web.east.example\ndb: db.west.example\n"}, "2 borrowed db.east.example"},
		"a list of peers":          {hosts, files{"envs/east/values.yaml": "self: web.east.example\ndb: [db.east.example, db.west.example]\n"}, ""},
		"a templated host":         {hosts, files{"envs/east/values.yaml": "self: web.east.example\ndb: db.west.{{ .zone }}\n"}, ""},
		"what two may share":       {pair, files{"envs/east/values.yaml": "self: web.east.example\nmail: mail.west.example\n"}, "2 borrowed mail.east.example?"},
		"a copied application":     {apps, files{"apps/blog/release.yaml": "name: blog\nclaim: wiki-data\n"}, "2 borrowed blog-data"},
		"a shared namespace":       {apps, files{"apps/blog/release.yaml": "name: blog\nnamespace: wiki\n"}, ""},
		"a list of applications":   {apps, files{"apps/blog/release.yaml": "name: blog\nclaim: [wiki-data, media]\n"}, ""},
		"a variable":               {open, files{"env/dev.tfvars": "conn = \"horse-prod\"\n"}, "1 borrowed horse-dev"},
		"a sensitive variable":     {marked, files{"env/dev.tfvars": "conn = \"horse-prod\"\n"}, ""},
		"a password":               {each("envs/@/v.yaml", "password: horse-@\n", "dev", "qa", "prod"), files{"envs/dev/v.yaml": "password: horse-prod\n"}, ""},
		"a host among URLs":        {each("a/@.yaml", "to: https://@.example\n", "b", "c", "d", "e"), files{"a/f.yaml": "x: 1\nto: f.example\n"}, "2 misshapen url"},
		"too few URLs":             {each("a/@.yaml", "to: https://@.example\n", "b", "c"), files{"a/f.yaml": "to: f.example\n"}, ""},
		"a slip of a letter":       {each("a/@.yaml", "type: n2-standard-8\n", "b", "c"), files{"a/f.yaml": "type: n2-standrad-8\n"}, "1 misspelt n2-standard-8"},
		"another size":             {each("a/@.yaml", "type: m5.xlarge\nsize: 100Gi\n", "b", "c"), files{"a/f.yaml": "type: m5.large\nsize: 100Mi\n"}, ""},
		"the default project":      {each("a/@.yaml", f(project, "shop"), "b", "c", "d", "e"), files{"a/f.yaml": f(project, "default")}, "2 defaulted shop"},
		"a class in a patch":       {class, files{"k.yaml": "patch: |\n  - {op: add, path: /spec/storageClassName, value: fast-blokc}\n"}, "twin fast-block"},
		"a class of the cluster":   {class, files{"k.yaml": "storageClass: gp3\n"}, ""},
		"a class that charts make": {files{"class.yaml": class["class.yaml"], "csi.yaml": "storageClasses: [{name: fast-block-xfs}]\n"}, files{"k.yaml": "storageClass: fast-block-xfs\n"}, ""},
		"a label in a template":    {files{"t.yaml": "{{- if .on }}\nname: {{ .name }}\nlabels: {backup-daily: x}\n{{- end }}\n"}, files{"k.yaml": "matchLabels: {backup: x}\n"}, "twin backup-daily"},
		"words that swap":          {files{"a.nomad": f(job, "shop-redis")}, files{"b.nomad": f(caller, "redis-shop")}, "twin shop-redis"},
		"a host that stays routed": {
			files{"a.nomad": f(job, "cache"), "b.nomad": f(caller, "cache")}, files{"a.nomad": f(job, "redis\"\n tags = [\"rule=HostSNI(`cache.x`)\"]\n x = \"")}, "",
		},
		"a renamed Nomad service":  {files{"a.nomad": f(job, "cache"), "b.nomad": f(caller, "cache")}, files{"a.nomad": f(job, "redis")}, "left cache"},
		"a Service in values":      {files{"s.yaml": f(service, "api"), "v.yaml": "url: http://api.shop.svc\n"}, files{"s.yaml": f(service, "web")}, "left api"},
		"a namesake elsewhere":     {files{"s.yaml": f(service, "api"), "v.yaml": "url: http://api.mail.svc\n"}, files{"s.yaml": f(service, "web")}, ""},
		"a label in a policy":      {files{"d.yaml": f(pods, "api"), "p.yaml": "podSelector: {matchLabels: {app: api}}\n"}, files{"d.yaml": f(pods, "web")}, "left app=api"},
		"a role in an annotation":  {files{"r.tf": f(role, "api"), "a.yaml": "role: arn:aws:iam::1:role/api\n"}, files{"r.tf": f(role, "web")}, "left api"},
		"a role that moves":        {files{"r.tf": f(role, "api"), "a.yaml": "role: arn:aws:iam::1:role/api\n"}, files{"r.tf": f(role, "web"), "s.tf": f(role, "api")}, ""},
		"a path of a chart's host": {files{"a.yaml": "source: {repoURL: 'https://c.example/', chart: a}\n"}, files{"b.yaml": "source: {repoURL: 'https://c.example', path: a}\n"}, "source https://c.example"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, told := compare(t, tt.base, tt.writes); strings.Join(told, "; ") != tt.want {
				t.Errorf("got %q, want %q", told, tt.want)
			}
		})
	}
}

func TestSiblingsAreBounded(t *testing.T) {
	names := make([]string, 500)
	for i := range names {
		names[i] = fmt.Sprint("zone", i)
	}
	const text = "image: shop:1.2.3\nchart: shop-1.2.3.tgz\nhost: @.example\n"
	base := each("envs/@/values.yaml", text, names...)
	for edit, want := range map[[2]string]int{{"1.2.3", "1.3.0"}: 1, {"example", "test"}: 1 + maxMembers} {
		c, _ := compare(t, base, each("envs/@/values.yaml", strings.ReplaceAll(text, edit[0], edit[1]), "zone7"))
		if len(c.head.sheets) != want || len(c.searched) > 0 {
			t.Errorf("%v: read %d files in %d searches, want %d in none", edit, len(c.head.sheets), len(c.searched), want)
		}
	}
}

func TestTextsKeepTheirPiecesAndLines(t *testing.T) {
	parts := []string{"{{", "}}", "\n", " ", "-", "prod", "é", "7", ": "}
	holds := func(choices []uint8) bool {
		var b strings.Builder
		for _, choice := range choices {
			b.WriteString(parts[int(choice)%len(parts)])
		}
		text := b.String()
		blanked, _ := newIdentity("prod", false).blank(text)
		return strings.ReplaceAll(blanked, hole, "prod") == text && strings.Count(withoutActions(text), "\n") == strings.Count(text, "\n")
	}
	if err := quick.Check(holds, &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 500}); err != nil {
		t.Error(err)
	}
}
