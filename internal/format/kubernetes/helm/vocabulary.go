package helm

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
)

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// keyUses holds the keys that templates name. One is true if its value is also used whole, so that any key below it may be read.
type keyUses map[string]bool

// allValues matches the ways to read values without naming them.
var allValues = lazy(`\b(to[A-Z]\w+|omit|keys|range( [$\w, ]+:=)?) \$?\.Values[^.\w]|\.Values *\| *to[A-Z]|\b(index|get) \$?\.Values [$(.]`)

func isWordRune(r rune) bool {
	return r == '_' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// keysIn finds each word after a dot, and those of each path in quotes. Templates hold megabytes of
// definitions, on which a regular expression takes longer than the whole review.
func keysIn(data []byte) keyUses {
	uses, text := keyUses{}, string(data)
	for at := strings.IndexAny(text, `."`); at >= 0; at = strings.IndexAny(text, `."`) {
		isQuote := text[at] == '"'
		text = text[at+1:]
		rest := strings.TrimLeftFunc(text, func(r rune) bool { return isWordRune(r) || isQuote && strings.ContainsRune("./-", r) })
		switch word := text[:len(text)-len(rest)]; {
		case word == "":
		case !isQuote:
			goesOn := len(rest) > 1 && rest[0] == '.' && isWordRune(rune(rest[1]))
			uses[word], text = uses[word] || !goesOn, rest
		case strings.HasPrefix(rest, `"`):
			for key := range strings.SplitSeq(word, ".") {
				uses[key] = true
			}
			text = rest[1:]
		}
	}
	return uses
}

func (k keyUses) add(uses keyUses) {
	for key, whole := range uses {
		k[key] = k[key] || whole
	}
}

// part is a chart, or one of the charts inside it.
type part struct {
	name     string
	defaults model.Node
	// files are its own, without those of its subcharts.
	files []*archive.BufferedFile
	// subcharts maps the key of each one's values to it. One that is packed or not fetched is nil.
	subcharts map[string]*part
	// entries holds the site that gives each dependency its key.
	entries map[string]model.Site
	// conditions are the paths of the values that switch its subcharts on.
	conditions []string
	isLibrary  bool
}

// parts arranges the files of a chart into the chart and those inside it, each before its subcharts.
func (c *chart) parts(files []*archive.BufferedFile, prefix string) []*part {
	p, folders := &part{subcharts: map[string]*part{}, entries: map[string]model.Site{}}, map[string][]*archive.BufferedFile{}
	var order []string
	var dependencies []model.Node
	for _, f := range files {
		inside := strings.TrimPrefix(f.Name, prefix)
		rest, isBelow := strings.CutPrefix(inside, "charts/")
		switch folder, _, _ := strings.Cut(rest, "/"); {
		case isBelow:
			if folders[folder] = append(folders[folder], f); len(folders[folder]) == 1 {
				order = append(order, folder)
			}
		case inside == "Chart.yaml", inside == "requirements.yaml":
			metadata := c.document(f)
			p.name, p.isLibrary = cmp.Or(p.name, metadata.Get("name").Text()), p.isLibrary || metadata.Get("type").Text() == "library"
			dependencies = append(dependencies, metadata.Get("dependencies").Items()...)
		case inside == "values.yaml":
			p.defaults, p.files = c.document(f), append(p.files, f)
		case !strings.HasPrefix(inside, "crds/"):
			p.files = append(p.files, f)
		}
	}
	all, byName := []*part{p}, map[string]*part{}
	for _, folder := range order {
		if inner := c.parts(folders[folder], prefix+"charts/"+folder+"/"); inner[0].name != "" {
			all, byName[inner[0].name], p.subcharts[inner[0].name] = append(all, inner...), inner[0], inner[0]
		} else if path.Ext(folder) == ".tgz" {
			p.subcharts[packedVersion().ReplaceAllString(folder, "")] = nil
		}
	}
	for _, d := range dependencies {
		if d.Get("alias").Exists() {
			delete(p.subcharts, d.Get("name").Text())
		}
	}
	for _, d := range dependencies {
		key := d.Get("alias")
		if !key.Exists() {
			key = d.Get("name")
		}
		p.subcharts[key.Text()], p.entries[key.Text()] = byName[d.Get("name").Text()], key.At
		p.conditions = append(p.conditions, strings.FieldsFunc(d.Get("condition").Text(), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return all
}

var packedVersion = lazy(`(-v?[0-9]+\..*)?\.tgz$`)

// document returns one of the chart's YAML files. Helm reports its faults.
func (c *chart) document(f *archive.BufferedFile) model.Node {
	if docs, _ := c.env.YAML(c.paths[f.Name]); len(docs) > 0 {
		return docs[0].In(c.paths[f.Name]).Values()
	}
	return model.Node{}
}

// wording is what one file shows of the values that it reads.
type wording struct {
	uses     keyUses
	readsAll bool
}

// vocabulary is what a chart shows of the values that it reads. Named templates are shared, so a name counts wherever it stands.
type vocabulary struct {
	uses keyUses
	// open holds the parts that may read any key of theirs.
	open map[*part]bool
}

func (c *chart) learn(parts []*part) vocabulary {
	v := vocabulary{uses: keyUses{"tags": true, "exports": true}, open: map[*part]bool{}}
	lendsAll := c.borrows
	for _, p := range parts {
		for _, f := range p.files {
			if path.Base(f.Name) == "values.schema.json" {
				continue
			}
			w := format.Cached(c.env.Cache, f.Data, func() wording {
				return wording{keysIn(f.Data), bytes.Contains(f.Data, []byte(".Values")) && allValues().Match(f.Data)}
			})
			v.uses.add(w.uses)
			v.open[p], lendsAll = v.open[p] || w.readsAll, lendsAll || w.readsAll && p.isLibrary
		}
		for _, condition := range p.conditions {
			for key := range strings.SplitSeq(condition, ".") {
				// A subchart's name stays unnamed, so that it counts only where that subchart is.
				if _, isSubchart := p.subcharts[key]; !isSubchart {
					v.uses.add(keyUses{key: false})
				}
			}
		}
	}
	for _, p := range parts {
		v.open[p] = v.open[p] || lendsAll
	}
	for _, layer := range c.layers {
		// A value can be there for another one that is a template.
		layer.Walk(func(n model.Node) bool {
			if strings.Contains(n.Text(), ".Values") {
				v.uses.add(keysIn([]byte(n.Text())))
			}
			return true
		})
	}
	return v
}
