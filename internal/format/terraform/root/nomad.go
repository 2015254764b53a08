package root

import (
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/nomad/jobspec"
	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/resource"
	"github.com/planreview/planreview/internal/model"
)

func (e *evaluation) readJob(r *eval.Resource) {
	var variants []format.Rendered
	for _, variant := range e.Variants(r.Get("jobspec")) {
		if r.Dormant {
			variant.Name = strings.TrimSuffix("`"+r.Block.Address+"` is switched on and "+variant.Name, " and ")
		}
		variants = append(variants, variant.Rendered())
	}
	given, vars := r.Get("hcl2").Get("0").Get("vars"), map[string]string{}
	names, _ := given.Keys()
	for _, name := range names {
		v := given.Get(name)
		if s := v.Secret(); s != nil && !s.Guessed {
			vars[name] = e.env.Secrets.Marker(s.Source)
		} else if !v.IsNull() {
			vars[name] = v.Text()
		}
	}
	jobspec.Add(e.env, &e.jobs, variants, vars)
}

// keepJobs adds the jobs to the target. They are read apart from it, since those of two environments never share a node.
func (e *evaluation) keepJobs() {
	t := e.target
	t.Workloads, t.NomadGroups = append(t.Workloads, e.jobs.Workloads...), append(t.NomadGroups, e.jobs.NomadGroups...)
	t.Credentials, t.Excerpts = append(t.Credentials, e.jobs.Credentials...), append(t.Excerpts, e.jobs.Excerpts...)
	for _, f := range e.jobs.Faults {
		if !slices.ContainsFunc(t.Faults, func(other model.Fault) bool { return other.At.Identity() == f.At.Identity() }) {
			t.Faults = append(t.Faults, f)
		}
	}
	for _, gap := range e.jobs.Gaps {
		t.Miss(gap)
	}
	statics := resource.StaticPorts(e.jobs.NomadGroups, e.name)
	e.facts.HostPorts = append(e.facts.HostPorts, statics...)
	if !slices.ContainsFunc(statics, func(port model.HostPort) bool { return port.Number == 0 }) {
		e.checkNamedPorts(statics)
	}
}

// checkNamedPorts compares an instance group's named ports with the static ports that have the same label.
func (e *evaluation) checkNamedPorts(statics []model.HostPort) {
	for _, r := range e.resources {
		group := e.network[r]
		if group == nil {
			continue
		}
		for _, named := range resource.Blocks(group.Root(), "named_port") {
			port := named.Get("port")
			number, known := port.Int()
			hop := model.CloudHop{Kind: model.StaticPortHop, At: port.At, From: r.Block.Address, Wants: port.Text()}
			for _, static := range statics {
				if static.Label == named.Get("name").Text() && static.Label != "http" && static.Label != "https" {
					hop.Offers = append(hop.Offers, model.CloudOffer{At: static.At, Owner: static.Label, Text: strconv.Itoa(static.Number)})
				}
			}
			if slices.ContainsFunc(statics, func(static model.HostPort) bool { return static.Number == number }) {
				e.facts.SoundHops = append(e.facts.SoundHops, model.SoundHop{ID: hop.ID()})
			} else if known && len(hop.Offers) > 0 {
				e.facts.BrokenHops = append(e.facts.BrokenHops, hop)
			}
		}
	}
}
