package module

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/model"
)

var constantSeed = maphash.MakeSeed()

// AddPlaces records what each argument in and below a body refers to. Repeated blocks share a path.
func AddPlaces(places map[string]*model.Place, path string, body *hclsyntax.Body) {
	for _, a := range Attributes(body) {
		addPlace(places, path+"/"+a.Name, a.Expr)
	}
	for _, b := range body.Blocks {
		AddPlaces(places, path+"/"+b.Type+"."+strings.Join(b.Labels, "."), b.Body)
	}
}

// addPlace goes into the data that is written out, so that a place is as narrow as the source allows.
func addPlace(places map[string]*model.Place, path string, expr hclsyntax.Expression) {
	switch x := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range x.Items {
			addPlace(places, path+"/key", item.KeyExpr)
			addPlace(places, path+"/"+Text(item.KeyExpr), item.ValueExpr)
		}
		return
	case *hclsyntax.TupleConsExpr:
		for _, item := range x.Exprs {
			addPlace(places, path+"/"+elementName(item), item)
		}
		return
	case *hclsyntax.FunctionCallExpr:
		for _, arg := range x.Args {
			addPlace(places, path, arg)
		}
		return
	}
	p := places[path]
	if p == nil {
		p = &model.Place{At: model.Anchor(path), Refers: map[string]bool{}, Constants: map[uint64]bool{}}
		places[path] = p
	}
	lines, _ := p.At.Object.Origins.(model.Places)
	lines[""] = append(lines[""], Lines(expr.Range()))
	for _, traversal := range hclsyntax.Variables(expr) {
		if address, _ := SplitAddress(traversal); address != "" {
			p.Refers[address] = true
		} else {
			p.Refers[traversal.RootName()] = true
		}
	}
	if _, isText := expr.(*hclsyntax.TemplateExpr); isText && expr.Range().End.Line > expr.Range().Start.Line {
		return // In a whole file, a new constant need not stand where the variable stood.
	}
	Visit(expr, func(literal *hclsyntax.LiteralValueExpr) {
		p.Constants[maphash.String(constantSeed, literal.Val.GoString())] = true
	})
}

// elementName tells apart the objects of a list, and the flags of a command.
func elementName(expr hclsyntax.Expression) string {
	switch x := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range x.Items {
			if strings.EqualFold(Text(item.KeyExpr), "name") {
				return Text(item.ValueExpr)
			}
		}
	case *hclsyntax.TemplateExpr:
		if len(x.Parts) > 0 && strings.HasPrefix(Text(x.Parts[0]), "-") {
			flag, _, _ := strings.Cut(Text(x.Parts[0]), "=")
			return flag
		}
	}
	return ""
}

// Unread returns the variables that the second reading does not use, although the first did or lacked them.
func Unread(owner string, before, after model.Reading) []model.UnreadInput {
	was, is, declared := readers(before), readers(after), map[string]bool{}
	for _, v := range before.Variables {
		declared[v.Name] = true
	}
	var unread []model.UnreadInput
	for _, v := range after.Variables {
		address := "var." + v.Name
		// The bare name reads them all.
		if len(is[address])+len(is["var"]) > 0 || declared[v.Name] && len(was[address]) == 0 {
			continue
		}
		u := model.UnreadInput{At: v.At, Name: v.Name, Owner: owner, New: !declared[v.Name], Given: v.Given}
		for _, path := range slices.Sorted(slices.Values(was[address])) {
			if old, now := before.Places[path], after.Places[path]; now != nil && !gains(old.Refers, now.Refers) && gains(old.Constants, now.Constants) {
				u.Replaced = model.Anchor("place/"+v.Name, now.At.Locate()...)
			}
		}
		unread = append(unread, u)
	}
	return unread
}

func readers(r model.Reading) map[string][]string {
	paths := map[string][]string{}
	for path, place := range r.Places {
		for address := range place.Refers {
			paths[address] = append(paths[address], path)
		}
	}
	return paths
}

func gains[K comparable](before, after map[K]bool) bool {
	for key := range after {
		if !before[key] {
			return true
		}
	}
	return false
}
