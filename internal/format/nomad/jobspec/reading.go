package jobspec

import (
	"bytes"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// Reading says what reads a job's variables. It is false for a job that is not plain HCL, or declares none.
func Reading(env format.Env, name string) (model.Reading, bool) {
	text, _ := env.Tree.Text(name)
	if !bytes.Contains(text, []byte("variable")) || packAction.Match(text) && !ownBrackets.Match(text) {
		return model.Reading{}, false
	}
	file := module.ParseText(env, name, text)
	if file == nil || file.Syntax != nil {
		return model.Reading{}, false
	}
	r := model.Reading{Places: map[string]*model.Place{}}
	for _, b := range file.Body.Blocks {
		if b.Type == "variable" && len(b.Labels) == 1 {
			r.Variables = append(r.Variables, model.DeclaredInput{Name: b.Labels[0], At: model.Anchor("var."+b.Labels[0], source.At(name, b.TypeRange.Start.Line))})
		} else {
			module.AddPlaces(r.Places, b.Type, b.Body)
		}
	}
	return r, true
}
