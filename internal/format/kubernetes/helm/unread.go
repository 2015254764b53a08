package helm

import (
	"hash/maphash"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/suggest"
	"github.com/planreview/planreview/internal/tree"
)

// maxUnread bounds the unread values of one release.
const maxUnread = 200

var digestSeed = sync.OnceValue(maphash.MakeSeed)

// offerAudit lets the values be held against the templates later, if the change alters either's keys.
func (c *chart) offerAudit(files []*archive.BufferedFile) {
	audit := model.ValueAudit{Run: func() model.ValueUse {
		parts := c.parts(files, "")
		a := auditor{chart: c, vocabulary: c.learn(parts), use: model.ValueUse{Read: map[string]bool{}, Keys: map[string][]string{}}}
		for _, layer := range c.layers {
			a.hold(layer, level{part: parts[0]})
		}
		a.use.Reads, a.use.Subcharts = c.reads(parts), parts[0].entries
		return a.use
	}}
	for _, f := range files {
		switch name := path.Base(f.Name); {
		case name == "Chart.yaml", name == "requirements.yaml":
			for _, d := range c.document(f).Get("dependencies").Items() {
				audit.Chart += maphash.String(digestSeed(), d.Get("name").Text()+" "+d.Get("alias").Text()+" "+d.Get("condition").Text())
			}
		case name == "values.yaml":
			if docs, _ := c.env.YAML(c.paths[f.Name]); len(docs) > 0 {
				audit.Chart += digestKeys(docs[0].Value, 1)
			}
		case strings.Contains(f.Name, "templates/"):
			audit.Chart += maphash.Bytes(digestSeed(), f.Data)
		}
	}
	for _, layer := range c.layers {
		audit.Given += digestKeys(layer.Value, 1)
	}
	c.target.GitOps.Audits = append(c.target.GitOps.Audits, audit)
}

// digestKeys is the same for values that have the same keys, outside lists.
func digestKeys(value any, above uint64) (sum uint64) {
	fields, _ := value.(map[string]any)
	for key, field := range fields {
		own := maphash.Comparable(digestSeed(), [2]uint64{above, maphash.String(digestSeed(), key)})
		sum += own + digestKeys(field, own)
	}
	return sum
}

// auditor holds values against what a chart names.
type auditor struct {
	*chart
	vocabulary
	use model.ValueUse
}

// level is one map among a chart's values.
type level struct {
	*part
	// prefix leads to it from the top of all values, with a dot after each key, and inside from the top of its part's.
	prefix string
	inside model.Path
}

// hold sorts the values of one level into read and unread.
func (a *auditor) hold(values model.Node, l level) {
	declared, _ := l.defaults.Get(l.inside...).Value.(map[string]any)
	isTop := len(l.inside) == 0
	if a.use.Keys[l.prefix] = slices.Collect(maps.Keys(declared)); isTop {
		a.use.Keys[l.prefix] = slices.AppendSeq(a.use.Keys[l.prefix], maps.Keys(l.subcharts))
	}
	for key, value := range values.Fields() {
		whole, named := a.uses[key]
		_, isDeclared := declared[key]
		sub, isSubchart := l.subcharts[key]
		switch name := l.prefix + key; {
		case isTop && key == "global", value.Value == nil, model.IsUnknown(key):
		case isTop && isSubchart:
			if a.use.Read[name] = true; sub != nil {
				a.hold(value, level{part: sub, prefix: name + "."})
			}
		case named:
			if a.use.Read[name] = true; !whole {
				a.hold(value, level{l.part, name + ".", append(slices.Clip(l.inside), key)})
			}
		case !isDeclared && (!isTop || !a.open[l.part]):
			a.report(values, key, l.prefix, slices.Concat(a.use.Keys[l.prefix], a.keysRead(l)), false)
		case isTop && len(l.subcharts) > 0:
			// A chart's own defaults can be meant for a subchart too.
			a.report(values, key, l.prefix, slices.Collect(maps.Keys(l.subcharts)), true)
		}
	}
}

// keysRead returns the keys of a level that templates read by their whole path.
func (a *auditor) keysRead(l level) []string {
	keys, above := map[string]bool{}, strings.Join(slices.Concat([]string{""}, l.inside, []string{""}), ".")
	for _, f := range l.files {
		for name := range a.readsOf(f) {
			if rest, ok := strings.CutPrefix(name, above); ok {
				key, _, _ := strings.Cut(rest, ".")
				keys[key] = true
			}
		}
	}
	return slices.Collect(maps.Keys(keys))
}

// report records a value that the repository gives, unless it is there for an alias in its own file.
func (a *auditor) report(values model.Node, key, prefix string, twins []string, onlyIfMisnamed bool) {
	if len(a.use.Unread) >= maxUnread {
		return
	}
	lines := values.Get(key).At.Locate()
	if len(lines) == 0 || tree.IsMounted(lines[0].File) || a.hasAnchor(lines[0]) {
		return
	}
	top, _, _ := strings.Cut(prefix, ".")
	twins = slices.DeleteFunc(twins, func(twin string) bool { return values.Get(twin).Exists() })
	a.use.Unread = append(a.use.Unread, model.UnreadValue{
		At: model.Anchor("value/"+prefix+key, lines...), Name: prefix + key, Prefix: prefix, Candidates: twins, OnlyIfMisnamed: onlyIfMisnamed,
		Nearest: suggest.NearTwin(key, twins), Fetched: tree.IsMounted(a.dir) || slices.Contains(a.fetched, top),
	})
}

var yamlAnchor = lazy(`(^|[:-] ) *&[\w-]+`)

func (a *auditor) hasAnchor(at source.Range) bool {
	text, _ := a.env.Tree.Text(at.File) // Its values were read from it.
	n := 0
	for line := range strings.Lines(string(text)) {
		if n++; at.Line <= n && n <= at.Last() && yamlAnchor().MatchString(line) {
			return true
		}
	}
	return false
}
