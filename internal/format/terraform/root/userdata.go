package root

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

func userDataArguments(b *module.Block) []string {
	return slices.DeleteFunc(slices.Clone(provider.Of(b.Type).UserData()), func(name string) bool { return b.Expr(name) == nil })
}

func (e *evaluation) readUserData(r *eval.Resource) {
	for _, argument := range userDataArguments(r.Block) {
		value, names := r.Get(argument), []string{argument}
		if argument == "metadata" {
			names, _ = value.Keys()
		}
		for _, name := range names {
			script := value
			if argument == "metadata" {
				script = value.Get(name)
			}
			for _, variant := range e.Variants(script.Unwrapped()) {
				rendered := variant.Rendered()
				e.readScript(r, rendered)
				e.keepExcerpt(r, name, rendered)
			}
		}
	}
}

// keepExcerpt keeps a script, whose own syntax is checked if it changes.
func (e *evaluation) keepExcerpt(r *eval.Resource, name string, script format.Rendered) {
	var text strings.Builder
	var lines []source.Range
	for _, p := range script.Pieces {
		text.WriteString(p.Text)
		at := p.Template
		if !p.Substituted {
			at.EndLine = at.Line + strings.Count(p.Text, "\n")
		}
		if last := len(lines) - 1; last >= 0 && lines[last].File == at.File && lines[last].Line <= at.Line {
			lines[last].EndLine = max(lines[last].Last(), at.Last())
		} else {
			lines = append(lines, at)
		}
	}
	masked, _ := e.env.Secrets.Text(text.String())
	e.target.Excerpts = append(e.target.Excerpts, &model.Object{
		ID: e.firstAddress(r.Module.Prefix + r.Block.Address), Platform: model.Terraform, Body: map[string]any{name: masked}, Origins: model.Places{"": lines},
	})
}

func (e *evaluation) readScript(r *eval.Resource, script format.Rendered) {
	owner := e.newObject(r, r.Body("name"))
	add := func(leak *model.Leak, lines ...source.Range) {
		id := owner.Identity() + "/user-data/" + leak.Source + leak.Name
		if !slices.ContainsFunc(e.facts.UserData, func(u model.UserDataLeak) bool { return u.At.Object.ID == id }) {
			e.facts.UserData = append(e.facts.UserData, model.UserDataLeak{At: model.Anchor(id, lines...), Owner: owner.Subject(), Leak: *leak, Variant: script.Variant})
		}
	}
	for _, p := range script.Pieces {
		if p.Secret != "" {
			add(tracedLeak(p.Secret, p.SecretAt, p.Guessed), append([]source.Range{p.Template}, p.Origins...)...)
			continue
		}
		if _, leak := e.env.Secrets.Text(p.Text); leak == nil || !leak.Certain {
			continue
		}
		for i, line := range strings.Split(p.Text, "\n") {
			at := p.Template
			if !p.Substituted {
				at.Line += i
			}
			if masked, leak := e.env.Secrets.Text(line); leak != nil && leak.Certain && !isCode(line, masked) {
				add(leak, append([]source.Range{at}, p.Origins...)...)
			}
		}
	}
}

// isCode tells a script's variable or command from a literal, by what stands where the secret was masked.
func isCode(line, masked string) bool {
	before, _, _ := strings.Cut(masked, "«")
	isPowerShell := strings.HasPrefix(strings.TrimSpace(line), "$")
	return strings.HasPrefix(strings.TrimPrefix(line, before), "$") || isPowerShell && !strings.HasSuffix(before, `"`) && !strings.HasSuffix(before, "'")
}
