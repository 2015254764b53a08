package siblings

import (
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
)

// renames finds the names that a file's edit replaces where they are defined, and that stay in use.
func (c *comparison) renames(e edit) []model.LeftName {
	var found []model.LeftName
	for _, k := range kinds() {
		for _, old := range e.gone {
			name := k.defines(old)
			if name == "" || k.kind == label || model.IsUnknown(name) {
				continue
			}
			i := slices.IndexFunc(e.fresh, func(v value) bool { return v.place == old.place })
			if i < 0 || model.IsUnknown(e.fresh[i].text) {
				continue
			}
			if uses := c.leftBehind(k, name, old.text, e); len(uses) > 0 {
				found = append(found, model.LeftName{NameUse: use(k, k.defines(e.fresh[i]), e.fresh[i]), Old: name, Uses: samples(uses)})
			}
		}
	}
	return found
}

// leftBehind returns the uses of a name at the head, unless something still defines it.
func (c *comparison) leftBehind(k named, name, written string, e edit) []value {
	sheets, _ := c.mentioning(search{k.kind, name, languages{yaml: true, hcl: true}}, holding(written))
	var uses []value
	for _, s := range sheets {
		for _, v := range s.values {
			if k.defines(v) == name || mayDefine(v, name) || routes(v, name) {
				return nil
			}
			if slices.Contains(k.uses(v), name) && e.mayReach(k, name, v) {
				v.text = name
				uses = append(uses, v)
			}
		}
	}
	return uses
}

// mayReach reports whether a use can mean what this file defined, and not a namesake in another environment or namespace.
func (e edit) mayReach(k named, name string, v value) bool {
	if dir := path.Dir(v.file); layout.AreApart(e.file, v.file) || layout.IsExample(dir) || layout.IsTest(dir) && layout.Environment(v.file) == "" {
		return false
	}
	if k.kind != service && k.kind != serviceAccount {
		return true
	}
	// Where an overlay gives the namespace, a folder mostly has its name.
	namespaces := strings.Split(path.Dir(e.file), "/")
	for _, own := range e.old.values {
		if own.under("metadata", "namespace") {
			namespaces = append(namespaces, own.text)
		}
	}
	return slices.ContainsFunc(namespaces, func(namespace string) bool {
		return holding(name+"."+namespace+".", ":"+namespace+":"+name, "["+namespace+"/"+name)([]byte(v.text))
	})
}

// routes reports whether a job's tag has a proxy answer to a host that starts with a name.
func routes(v value, name string) bool {
	return v.kind == "job" && v.under("tags") && (strings.Contains(v.text, "Host(`"+name+".") || strings.Contains(v.text, "HostSNI(`"+name+"."))
}
