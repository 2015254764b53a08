package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/secret"
	"github.com/planreview/planreview/internal/tree"
)

// Judged is a pair with the rules' verdicts on each side.
type Judged struct {
	*model.Pair
	Old, New []policy.Verdict
}

// Sighting is a verdict in one unit.
type Sighting struct {
	policy.Verdict
	Unit model.Unit
	// AtBase is set for a verdict on the base, all of whose sites lie there.
	AtBase bool
	// fault is the code of the fault that it reports, if it has one.
	fault model.FaultCode
	// target is the head's side of the unit, or nil.
	target *model.Target
}

func sight(p Judged, v policy.Verdict) Sighting {
	s := Sighting{Verdict: v, Unit: p.Unit(), target: p.After}
	for _, f := range p.Is.Faults {
		if f.Code != "" && f.At.Object == v.At.Object && slices.Equal(f.At.Path, v.At.Path) && strings.HasPrefix(v.Rule, "build/") {
			s.fault = f.Code
		}
	}
	return s
}

func site(v policy.Verdict) string { return v.Rule + "\x00" + secret.WithoutMarkers(v.At.Identity()) }

// identity is what a fingerprint is made of. It is stored in waivers, so it never changes.
func identity(v policy.Verdict) string { return site(v) + "\x00" + secret.WithoutMarkers(v.Key) }

// sameness also tells apart the faults that a tool reports at one site.
func sameness(v policy.Verdict) string { return identity(v) + "\x00" + v.Subject }

// ranks maps each identity to its gravest severity.
type ranks map[string]int

func (r ranks) add(verdicts ...policy.Verdict) ranks {
	for _, v := range verdicts {
		r[sameness(v)] = max(r[sameness(v)], v.Severity.Rank())
	}
	return r
}

func (r ranks) covers(v policy.Verdict) bool { return r[sameness(v)] >= v.Severity.Rank() }

// Sift separates what the change brings from what it fixes, and drops what it leaves alone.
func Sift(change *tree.Change, pairs []Judged) (added, fixed []Sighting) {
	isPlan := func(p Judged) bool { return p.Unit().Kind == model.PlanFile }
	added, fixed = sift(change, slices.DeleteFunc(slices.Clone(pairs), isPlan))
	// A plan sets what exists beside what will, so it is sifted alone.
	var planned []Sighting
	for _, p := range pairs {
		if isPlan(p) && p.Is.Plan != nil {
			found, _ := sift(change, []Judged{p})
			if p.Is.Plan.SpeaksFor != "" {
				added, found = mergePlanned(added, found, p.Is.Plan.SpeaksFor)
			}
			planned = append(planned, found...)
		}
	}
	return append(added, planned...), fixed
}

func sift(change *tree.Change, pairs []Judged) (added, fixed []Sighting) {
	anywhere, departed := ranks{}, ranks{}
	left := make([][]policy.Verdict, len(pairs))
	for i, p := range pairs {
		remaining := ranks{}.add(p.New...)
		left[i] = slices.DeleteFunc(slices.Clone(p.Old), func(v policy.Verdict) bool { return remaining[sameness(v)] > 0 })
		if anywhere.add(p.Old...); p.Part != model.Inherited {
			departed.add(left[i]...)
		}
	}

	arrived := map[string]bool{}
	for i, p := range pairs {
		old, stood := ranks{}.add(p.Old...), standing(change, left[i])
		for _, v := range p.New {
			switch {
			case old.covers(v):
			case v.Severity == report.Note && isUpstream(v): // Advice is for whoever can follow it.
			case len(stood) > 0 && !touches(change, v) && stood[spot(change, v, false)] != "":
				arrived[stood[spot(change, v, false)]] = true // Only its object or container has a new name.
			case departed.covers(v), p.Before == nil && anywhere.covers(v):
				arrived[sameness(v)] = true // It moved here along with its object.
			case (p.Before.Hides(model.Everything) || p.Before.HidesFileOf(p.After)) && !touches(change, v):
				// The base did not load in full, so only the diff can tell whether this is new.
			default:
				added = append(added, sight(p, v))
			}
		}
	}

	for _, p := range pairs {
		if p.After == nil || p.After.Hides(model.Everything) || p.After.HidesFileOf(p.Before) {
			continue
		}
		stillWrong := map[string]bool{}
		for _, v := range p.New {
			stillWrong[site(v)+v.Subject] = true
		}
		for _, v := range p.Old {
			if !stillWrong[site(v)+v.Subject] && !arrived[sameness(v)] {
				fixed = append(fixed, Sighting{Verdict: v, Unit: p.Unit(), AtBase: true})
			}
		}
	}
	return added, fixed
}

// spot names a verdict by the line of the head on which it sits.
func spot(change *tree.Change, v policy.Verdict, atBase bool) string {
	place, _ := locate(change, v.At, atBase)
	return fmt.Sprint(v.Rule, v.Severity, place, secret.WithoutMarkers(v.Key))
}

// standing maps the spots of verdicts on the base to their identities.
func standing(change *tree.Change, verdicts []policy.Verdict) map[string]string {
	spots := map[string]string{}
	for _, v := range verdicts {
		if len(v.At.Locate()) > 0 {
			spots[spot(change, v, true)] = sameness(v)
		}
	}
	return spots
}

func touches(change *tree.Change, v policy.Verdict) bool {
	return slices.ContainsFunc(causes(v), func(at policy.Place) bool {
		_, touched := touchedLine(change, at)
		return touched
	})
}
