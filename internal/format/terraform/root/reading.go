package root

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// readings says what reads the variables of each module that has a changed file, by its folder.
func (l *loader) readings(changed func(file string) bool) map[string]model.Reading {
	calls := map[*module.Module][]*module.Node{}
	for _, node := range l.tree.Nodes {
		calls[node.Module] = append(calls[node.Module], node)
	}
	all := map[string]model.Reading{}
	for _, node := range l.tree.Nodes {
		if node.Repeat || !node.Complete() || tree.IsMounted(node.Dir) || !slices.ContainsFunc(node.Files, changed) || l.isCompletedElsewhere(node) {
			continue
		}
		r := model.Reading{Places: map[string]*model.Place{}}
		for _, b := range node.Blocks {
			if b.Kind != module.Variable {
				module.AddPlaces(r.Places, b.Address, b.Body)
			} else if l.isOwn(node, b) {
				r.Variables = append(r.Variables, model.DeclaredInput{Name: b.Name, At: model.Anchor(node.Dir+"/"+b.Address, b.Header), Given: l.givenAt(calls[node.Module], b.Name)})
			}
		}
		for _, other := range node.Others {
			module.AddPlaces(r.Places, other.Type+"."+strings.Join(other.Labels, "."), other.Body)
		}
		all[node.Dir] = r
	}
	return all
}

// isOwn is false for a variable in a file that several modules share, of which each reads only a part.
func (l *loader) isOwn(node *module.Node, b *module.Block) bool {
	resolved, _ := l.env.Tree.Resolve(b.File.Name)
	return resolved == b.File.Name && len(l.env.Tree.Aliases(resolved)) == 0 && tree.Within(node.Dir, resolved)
}

// givenAt returns the first argument, input or .tfvars entry that sets a module's variable.
func (l *loader) givenAt(calls []*module.Node, name string) model.Site {
	for _, node := range calls {
		if node.Call != nil && node.Call.Body.Attributes[name] != nil {
			return model.Anchor("given/"+name, module.Lines(node.Call.Body.Attributes[name].SrcRange))
		}
	}
	if calls[0] != l.top {
		return model.Site{}
	}
	for _, file := range l.values {
		if a := file.Body.Attributes[name]; a != nil {
			return model.Anchor("given/"+name, module.Lines(a.SrcRange))
		}
	}
	if l.Unit != nil {
		if _, set := l.Unit.Inputs.At(model.Path{name}); set {
			return model.Site{Object: &model.Object{ID: "given/" + name, Origins: inputOrigins{l, name}}}
		}
	}
	return model.Site{}
}
