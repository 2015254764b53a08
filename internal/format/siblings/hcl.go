package siblings

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
)

func (s *sheet) readHCL(env format.Env) {
	if file, err := module.ParseFile(env, s.file); err == nil && file.Body != nil {
		s.body("", nil, file.Body)
	}
}

func (s *sheet) body(kind string, steps []string, body *hclsyntax.Body) {
	if len(steps) > maxDepth {
		return
	}
	for _, a := range module.Attributes(body) {
		s.expression(kind, append(steps, a.Name), a.Expr)
	}
	for _, b := range body.Blocks {
		switch {
		case b.Body.Attributes["sensitive"] != nil || b.Body.Attributes["ephemeral"] != nil:
			s.sensitive = append(s.sensitive, b.Labels...)
		case kind != "":
			s.body(kind, append(steps, b.Type), b.Body)
		case b.Type == "resource" && len(b.Labels) > 0:
			s.body(b.Labels[0], nil, b.Body)
		case b.Type == "job":
			s.body(b.Type, nil, b.Body)
		default:
			s.body(b.Type, slices.Clone(b.Labels), b.Body)
		}
	}
}

// expression takes the texts that are written out. What chooses between texts or makes new ones is left alone.
func (s *sheet) expression(kind string, steps []string, expr hclsyntax.Expression) {
	if len(steps) > maxDepth {
		return
	}
	switch e := expr.(type) {
	case *hclsyntax.TemplateExpr:
		text, line := templateText(e), e.SrcRange.Start.Line
		if strings.Contains(text, "\n") && e.SrcRange.End.Line > line {
			s.addLines(kind, steps, line+1, text)
		} else {
			s.add(kind, steps, line, text)
		}
	case *hclsyntax.TupleConsExpr:
		for _, item := range e.Exprs {
			s.expression(kind, steps, item)
		}
	case *hclsyntax.ObjectConsExpr:
		s.object(kind, steps, e)
	case *hclsyntax.FunctionCallExpr:
		for i := 0; i < len(e.Args) && slices.Contains([]string{"jsonencode", "yamlencode", "merge", "concat", "toset", "tolist", "tomap"}, e.Name); i++ {
			s.expression(kind, steps, e.Args[i])
		}
	}
}

func (s *sheet) object(kind string, steps []string, e *hclsyntax.ObjectConsExpr) {
	keys, name := make([]string, len(e.Items)), "value"
	for i, item := range e.Items {
		if keys[i] = hcl.ExprAsKeyword(item.KeyExpr); keys[i] == "" {
			keys[i] = module.Text(item.KeyExpr)
		}
		if t, isText := item.ValueExpr.(*hclsyntax.TemplateExpr); isText && keys[i] == "name" {
			name = templateText(t)
		}
	}
	for i, item := range e.Items {
		if keys[i] == "value" {
			keys[i] = name
		}
		s.expression(kind, append(steps, keys[i]), item.ValueExpr)
	}
}

func templateText(e *hclsyntax.TemplateExpr) string {
	var b strings.Builder
	for _, part := range e.Parts {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String && literal.Val.IsKnown() && !literal.Val.IsNull() {
			b.WriteString(literal.Val.AsString())
		} else {
			b.WriteString(model.UnknownText + strings.Repeat("\n", part.Range().End.Line-part.Range().Start.Line))
		}
	}
	return b.String()
}
