package nomad

import (
	"maps"
	"regexp"
	"slices"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/nomad/ansible"
	"github.com/planreview/planreview/internal/format/nomad/jobspec"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

// relate uses the base as evidence, for the jobs that Terraform submits too.
func relate(r *format.Run, pairs []*model.Pair) {
	for _, p := range pairs {
		if p.Part == model.Reached && p.Before != nil && p.After != nil {
			p.Is.NomadGroups = jobspec.Compare(p.Before.NomadGroups, p.After.NomadGroups)
			judgeUnset(r.Head, p)
		}
		if p.Continues() && p.After.Kind == model.NomadJob {
			findUnread(r, p)
		}
	}
}

// findUnread finds the variables that the change leaves without a reader. Whoever runs a job may give it any of them.
func findUnread(r *format.Run, p *model.Pair) {
	if after, plain := jobspec.Reading(r.Head.Env, p.After.Path); plain {
		if before, plain := jobspec.Reading(r.Base.Env, p.Before.Path); plain {
			p.Changes.Unread = module.Unread(p.After.Path, before, after)
		}
	}
}

// judgeUnset looks for evidence against the variables that a template newly lacks. Without any, they come from elsewhere.
func judgeUnset(head *format.Side, p *model.Pair) {
	p.Is.UnsetVariables = slices.Clone(p.Is.UnsetVariables)
	for i := range p.Is.UnsetVariables {
		v := &p.Is.UnsetVariables[i]
		if slices.ContainsFunc(p.Before.UnsetVariables, func(old model.UnsetVariable) bool { return old.Name == v.Name }) {
			continue
		}
		line, wasSet := p.Before.Variables[v.Name]
		if wasSet {
			v.Before = model.Anchor("variable/"+v.Name, line)
		}
		v.Nearest = suggest.Misspelling(v.Name, slices.Collect(maps.Keys(p.After.Variables)))
		// A play, a task or a host may set it as well.
		name := regexp.QuoteMeta(v.Name)
		sets := regexp.MustCompile(`\b` + name + `["']? *[:=]|(register|loop_var): *["']?` + name + `\b`)
		if (wasSet || v.Nearest != "") && len(head.Grep(sets.Match)) == 0 && !ansible.InventoryMaySet(head.Tree, sets) {
			v.Status = model.StatusAbsent
		}
	}
}
