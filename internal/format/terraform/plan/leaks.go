package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/format/terraform/root"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// carrier says where in a resource a credential is.
type carrier string

const (
	inArgs     carrier = "args"
	inEnv      carrier = "env"
	inUserData carrier = "user_data"
	inValues   carrier = "values"
)

// leak is a credential that a plan newly puts where it can be seen. It holds only names, and is all that is learnt
// from a plan's secrets. Its JSON is stored in redacted plans: add to it, never rename.
type leak struct {
	Address   string         `json:"address"`
	In        carrier        `json:"in"`
	Platform  model.Platform `json:"platform,omitempty"`
	Container string         `json:"container,omitempty"`
	Variable  string         `json:"variable,omitempty"`
	Form      model.LeakForm `json:"form"`
	Name      string         `json:"name"`
	Source    string         `json:"source,omitempty"`
	Certain   bool           `json:"certain"`
}

// findLeaks reads workloads and user data with their secrets still in them. It also teaches the masker what it finds,
// so it runs before anything is cleaned. Resources that stay as they are have no news, and are read only if thorough.
func (s *sensitive) findLeaks(ctx context.Context, d *Document, thorough bool) []leak {
	var found []leak
	if stored := d.sections[annexKey]; stored.Exists() {
		var a annex
		_ = json.Unmarshal([]byte(stored.Raw), &a) // What does not fit is passed over.
		return a.Leaks
	}
	reader := newLeakReader(s)
	for _, e := range d.changes {
		if e.data || e.actions.NoOp() && !thorough || !root.RunsCode(e.kind) && !mayHaveUserData(e) {
			continue
		}
		beforeMask, afterMask := e.masks()
		// User data that stays as it is has no news, and what a mask covers has been learnt already.
		isUserData := func(name string) bool { return slices.Contains(provider.Of(e.kind).UserData(), name) }
		if !thorough && !root.RunsCode(e.kind) && !e.alters(isUserData) && !e.shows(afterMask, isUserData) {
			continue
		}
		old := reader.read(ctx, e, e.before, beforeMask)
		for _, l := range reader.read(ctx, e, e.after, afterMask) {
			if !slices.Contains(old, l) {
				found, old = append(found, l), append(old, l)
			}
		}
	}
	return found
}

func mayHaveUserData(e *entry) bool {
	names := provider.Of(e.kind).UserData()
	// Each of the names holds this word, and one search costs less than one for each.
	for before, after, found := strings.Cut(e.after, "data"); found; before, after, found = strings.Cut(after, "data") {
		rest, _, _ := strings.Cut(after, `"`)
		if slices.Contains(names, before[strings.LastIndexByte(before, '"')+1:]+"data"+rest) {
			return true
		}
	}
	return false
}

func namesCredential(from string) bool {
	from = strings.ToLower(from)
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "key", "credential"}, func(word string) bool { return strings.Contains(from, word) })
}

// trace notes a sensitive value that is worth following into arguments. Hosts, IDs and image tags are often sensitive
// only because of where they are kept, and a workload's own masks say nothing of where a value came from.
func (s *sensitive) trace(value, from string) {
	if s.sources[value] != "" {
		return
	}
	isAddress := strings.ContainsAny(value, "./") && strings.ToLower(value) == value && !strings.Contains(value, "@")
	declared := strings.HasPrefix(from, "var.") && looksGenerated(value)
	if !isAddress && (declared || namesCredential(from)) &&
		!strings.ContainsAny(value, "\n{") && !root.RunsCode(parseAddress(from).kind) {
		s.sources[value] = from
	}
}

type leakReader struct {
	*sensitive
	env format.Env
	// marked replaces each traced secret with its marker, and byMarker says where that one comes from.
	marked   *strings.Replacer
	byMarker map[string]*eval.Secret
	// known remembers the leaks in each set of values, since instances repeat their user data.
	known map[string][]leak
}

func newLeakReader(s *sensitive) *leakReader {
	r := &leakReader{
		sensitive: s, env: format.Env{Tree: tree.Memory(nil), Secrets: s.masker, Cache: &format.Cache{}},
		byMarker: map[string]*eval.Secret{}, known: map[string][]leak{},
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s.sources), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		marker := s.masker.Marker(value)
		if r.byMarker[marker] = (&eval.Secret{Source: s.sources[value]}); !s.words[value] {
			pairs = append(pairs, value, marker)
		}
	}
	r.marked = strings.NewReplacer(pairs...)
	return r
}

// read returns the leaks in one side of a resource. What a mask covers may have come from a secret store, which is
// right for a variable, so only arguments and user data are read through it.
func (r *leakReader) read(ctx context.Context, e *entry, raw string, m mask) []leak {
	values := r.values(e, raw)
	if len(values) == 0 {
		return nil
	}
	key := e.kind + e.beforeMask + e.afterMask + diff.Encode(values)
	found, done := r.known[key]
	if !done {
		found = r.leaksIn(ctx, e, values)
		if m.all || len(m.parts) > 0 {
			hidden := func(l leak) bool { return l.In == inEnv || l.In == inValues }
			masked, _ := withUnknowns(r.values(e, raw), m).(map[string]any)
			found = append(slices.DeleteFunc(found, hidden), slices.DeleteFunc(r.leaksIn(ctx, e, masked), func(l leak) bool { return !hidden(l) })...)
		}
		r.known[key] = found
	}
	found = slices.Clone(found)
	for i := range found {
		found[i].Address = e.address
	}
	return found
}

// values decodes the attributes that can hold a leak.
func (r *leakReader) values(e *entry, raw string) map[string]any {
	values := map[string]any{}
	userData := provider.Of(e.kind).UserData()
	for name, value := range gjson.Parse(raw).All() {
		if value.Type != gjson.Null && (root.RunsCode(e.kind) || slices.Contains(userData, name.Str)) {
			values[name.Str] = r.mark(diff.DecodeJSON(value))
		}
	}
	return values
}

func (r *leakReader) mark(value any) any {
	switch v := value.(type) {
	case string:
		if plain, encoded := diff.FromBase64(v); encoded && strings.Contains(plain, "\n") {
			v = plain
		}
		return r.hideWordsIf(r.marked.Replace(v), func(word string) bool { return r.sources[word] != "" })
	case map[string]any:
		for key, field := range v {
			v[key] = r.mark(field)
		}
	case []any:
		for i, item := range v {
			v[i] = r.mark(item)
		}
	}
	return value
}

func (r *leakReader) leaksIn(ctx context.Context, e *entry, values map[string]any) []leak {
	var read model.Target
	root.ReadPlanned(ctx, r.env, &read, []root.Planned{{
		Type: e.kind, Name: strings.TrimPrefix(parseAddress(e.address).local.name, e.kind+"."), Values: values,
		Origins: func(model.Path) []source.Range { return nil }, Referent: func(model.Path, string) string { return "" },
		Secret: func(marker string) *eval.Secret { return r.byMarker[marker] },
	}})
	var found []leak
	add := func(l leak, of *model.Leak) {
		if of != nil && of.Form != model.LeakExpanded {
			l.Form, l.Name, l.Source, l.Certain = of.Form, of.Name, of.Source, of.Certain
			found = append(found, l)
		}
	}
	for _, w := range read.Workloads {
		for _, c := range w.Containers {
			for _, arg := range c.Args {
				add(leak{In: inArgs, Platform: w.Platform, Container: c.Name}, arg.Leak)
			}
			for _, v := range c.Env {
				add(leak{In: inEnv, Platform: w.Platform, Container: c.Name, Variable: v.Name}, v.Leak)
			}
		}
	}
	for _, c := range read.Credentials {
		add(leak{In: inValues}, &c.Leak)
	}
	for _, u := range read.Terraform.UserData {
		add(leak{In: inUserData}, &u.Leak)
	}
	return found
}

// addLeaks turns leaks back into the facts that the secret rules judge.
func (l *loader) addLeaks(facts *model.Facts, leaks []leak) {
	if facts.Terraform == nil {
		facts.Terraform = &model.Module{}
	}
	told := map[leak]bool{}
	for _, found := range leaks {
		a := parseAddress(found.Address)
		if found.Address = a.block(); told[found] {
			continue
		}
		told[found] = true
		id := strings.Join([]string{found.Address, string(found.In), found.Container, found.Variable, found.Name, found.Source}, "/")
		at := model.Anchor(id, l.linesOf(found)...)
		owner := model.Subject{At: at, Kind: a.kind, Namespace: a.module(), Name: strings.TrimPrefix(a.local.name, a.kind+".")}
		value := model.NewValue(at, "", &model.Leak{Form: found.Form, Name: found.Name, Source: found.Source, Certain: found.Certain})
		c := model.Container{At: at, Name: found.Container, Role: model.Main, HasMemoryLimit: true}
		switch found.In {
		case inArgs:
			c.Args = []model.Value{value}
		case inEnv:
			c.Env = []model.EnvVar{{Name: found.Variable, Value: value}}
		case inUserData:
			facts.Terraform.UserData = append(facts.Terraform.UserData, model.UserDataLeak{At: at, Owner: owner, Leak: *value.Leak})
			continue
		default:
			facts.Credentials = append(facts.Credentials, model.Credential{At: at, Owner: owner, Leak: *value.Leak})
			continue
		}
		owner.Name += "/" + id // Each stands alone, and must not be taken for a version of the real workload.
		facts.Workloads = append(facts.Workloads, &model.Workload{Subject: owner, Platform: found.Platform, Containers: []model.Container{c}})
	}
}

// linesOf returns the line of a leak's block that names it, or else the lines of the attribute that holds it.
func (l *loader) linesOf(found leak) []source.Range {
	site := l.site(found.Address)
	whole := site.Locate()
	if len(whole) == 0 {
		return nil
	}
	text, _ := l.root.Sources.head.env.Tree.Text(whole[0].File)
	lines := strings.Split(string(text), "\n")
	for _, name := range []string{found.Variable, found.Name, found.Source} {
		for n := whole[0].Line; n <= min(whole[0].Last(), len(lines)) && name != ""; n++ {
			if strings.Contains(lines[n-1], name) {
				return []source.Range{source.At(whole[0].File, n)}
			}
		}
	}
	attributes := definitions
	if found.In == inUserData {
		attributes = provider.Of(parseAddress(found.Address).kind).UserData()
	}
	for _, name := range attributes {
		if narrower := site.Field(name).Locate(); len(narrower) > 0 && narrower[0] != whole[0] {
			return narrower
		}
	}
	return whole
}
