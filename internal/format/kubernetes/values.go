package kubernetes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

// audited is a pair with what each side's charts make of their values.
type audited struct {
	*model.Pair
	was, is model.ValueUse
	// altersChart is set when the templates or defaults differ, which reaches every unit that installs them.
	altersChart bool
}

// auditValues holds values against templates, in the units where the change alters either's keys.
func auditValues(r *format.Run, pairs []*model.Pair) {
	var all []audited
	for _, p := range pairs {
		if p.Part != model.Reached || p.After == nil {
			continue
		}
		was, is := digestsOf(p.Before), digestsOf(p.After)
		if was != is && len(p.After.GitOps.Audits) > 0 {
			all = append(all, audited{p, useOf(p.Before), useOf(p.After), was[0] != is[0]})
		}
	}
	wasSet, isSet := map[string]bool{}, map[string]bool{}
	for _, a := range all {
		noteSet(wasSet, a.was)
		noteSet(isSet, a.is)
	}
	for _, a := range all {
		// Where there is no base to ask, only the diff tells what is new.
		isOld := func(at model.Site) bool {
			_, touched := r.Change.Touched(at.Locate()[0])
			return len(a.Was.GitOps.Audits) == 0 && !touched
		}
		a.Was.GitOps.UnreadValues = withEvidence(a.was, a.was)
		a.Is.GitOps.UnreadValues = slices.DeleteFunc(withEvidence(a.is, a.was), func(v model.UnreadValue) bool {
			isRefused := slices.ContainsFunc(a.Is.Faults, func(f model.Fault) bool { return f.Subject == v.Name })
			return isRefused || !v.Fetched && isOld(v.At)
		})
		if a.altersChart {
			a.Was.GitOps.UnsetValues = unset(a.was, wasSet)
			a.Is.GitOps.UnsetValues = slices.DeleteFunc(unset(a.is, isSet), func(v model.ValueRead) bool { return isOld(v.At) })
		}
	}
}

// digestsOf sums those of a target's charts, and those of what they are given.
func digestsOf(t *model.Target) (sums [2]uint64) {
	for i := 0; t != nil && i < len(t.GitOps.Audits); i++ {
		sums[0], sums[1] = sums[0]+t.GitOps.Audits[i].Chart, sums[1]+t.GitOps.Audits[i].Given
	}
	return sums
}

func useOf(t *model.Target) model.ValueUse {
	all := model.ValueUse{Read: map[string]bool{}, Subcharts: map[string]model.Site{}, Keys: map[string][]string{}}
	for i := 0; t != nil && i < len(t.GitOps.Audits); i++ {
		use := t.GitOps.Audits[i].Run()
		all.Unread, all.Reads = append(all.Unread, use.Unread...), append(all.Reads, use.Reads...)
		maps.Copy(all.Keys, use.Keys)
		maps.Copy(all.Read, use.Read)
		maps.Copy(all.Subcharts, use.Subcharts)
	}
	return all
}

// withEvidence returns the unread values. One that the base read may have been renamed to a key that is new beside it.
func withEvidence(use, base model.ValueUse) (values []model.UnreadValue) {
	for _, v := range use.Unread {
		if v.Lost = base.Read[v.Name]; v.Lost {
			added := slices.DeleteFunc(slices.Sorted(slices.Values(use.Keys[v.Prefix])), func(key string) bool {
				return slices.Contains(base.Keys[v.Prefix], key) || !slices.Contains(v.Candidates, key)
			})
			if len(added) == 1 && !v.OnlyIfMisnamed {
				v.Nearest = added[0]
			} else {
				v.Nearest = cmp.Or(suggest.Likest(v.Name[len(v.Prefix):], added), v.Nearest)
			}
			v.Renamed = use.Subcharts[v.Prefix+v.Nearest]
		}
		if v.Nearest != "" || !v.OnlyIfMisnamed {
			values = append(values, v)
		}
	}
	return values
}

func noteSet(set map[string]bool, use model.ValueUse) {
	for _, read := range use.Reads {
		set[read.At.Identity()] = set[read.At.Identity()] || read.IsSet
	}
}

// unset returns the values that a template reads, and that no unit gives it.
func unset(use model.ValueUse, set map[string]bool) []model.ValueRead {
	return slices.DeleteFunc(slices.Clone(use.Reads), func(read model.ValueRead) bool { return set[read.At.Identity()] })
}

// newlyUnparsed returns the faults of the templates that gave YAML at the base, from values that were no better known.
func newlyUnparsed(r *format.Run, p *model.Pair) []model.Fault {
	var faults []model.Fault
	for _, fault := range p.After.GitOps.Unproven {
		lines := fault.At.Locate()
		template := lines[len(lines)-1].File
		_, changed := slices.BinarySearch(r.Change.Files, template)
		if changed && slices.ContainsFunc(p.Before.Objects, func(o *model.Object) bool { return slices.Contains(filesOf(o.At), template) }) {
			faults = append(faults, fault)
		}
	}
	return faults
}
