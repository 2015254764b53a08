package compare

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

// concern is a gap, with the changed files whose effect may lie behind it.
type concern struct {
	model.Gap
	files []string
}

type gapKey struct {
	code model.GapCode
	id   string
}

func gapsByKey(gaps []model.Gap) map[gapKey]*model.Gap {
	byKey := make(map[gapKey]*model.Gap, len(gaps))
	for i, gap := range gaps {
		byKey[gapKey{gap.Code, gap.ID}] = &gaps[i]
	}
	return byKey
}

// concerns sets each gap of a pair against the files that are edited in it.
func (a *accountant) concerns(p *model.Pair, edited []string) []concern {
	old, current := gapsByKey(p.Was.Gaps), gapsByKey(p.Is.Gaps)
	var all []concern
	for _, gap := range p.Is.Gaps {
		twin := old[gapKey{gap.Code, gap.ID}]
		if gap.Fetched && (twin == nil || twin.Fetched) || gap.Quiet && p.After.Hides(model.Everything) {
			continue
		}
		if gap.Fetched {
			gap, twin = *twin, nil // Without the old version, there is nothing to compare the new one with.
		}
		if gap.Code == model.Rejected && twin != nil {
			gap.Reason = "as before this change, " + gap.Reason
		}
		all = append(all, concern{gap, a.behind(p, gap, twin, edited)})
	}
	if p.After != nil && !p.After.Hides(model.Everything) && p.Before.Hides(model.Everything) {
		return append(all, concern{model.Gap{Code: model.Mended, Reason: "it did not load before this change, so only the changed lines are judged"}, slices.Clone(edited)})
	}
	// What goes with a part that was never read is not known either.
	for _, gap := range p.Was.Gaps {
		if gone := current[gapKey{gap.Code, gap.ID}] == nil; gone && !gap.Fetched && !p.After.Hides(model.Everything) && (p.After == nil || takesAway(a.Change, gap)) {
			gap.Quiet = true
			all = append(all, concern{gap, a.behind(p, gap, nil, edited)})
		}
	}
	if slices.ContainsFunc(p.Plans, func(planned *model.Pair) bool { return planned.Is.Plan.IsWhole() }) {
		all = slices.DeleteFunc(all, func(c concern) bool {
			return c.Code == model.RemoteModule || c.Code == model.NeedsPlan || c.Code == model.NeedsValue && c.Quiet
		})
	}
	return all
}

// takesAway tells a gap that goes with its part from one that has been closed.
func takesAway(change *tree.Change, gap model.Gap) bool {
	if gap.Hides&model.OneFile != 0 {
		_, stays := change.NewName(gap.At.File)
		return !stays
	}
	return gap.Covers == model.GivenEdits && gap.Code != model.Rejected
}

// behind returns the edited files whose effect a gap may hide. twin is the same gap on the other side, or nil.
func (a *accountant) behind(p *model.Pair, gap model.Gap, twin *model.Gap, edited []string) []string {
	var causes []string
	switch {
	case gap.Hides&model.Everything != 0:
		return slices.Clone(edited)
	case gap.Covers == model.SilentEdits && (Shows(p) || a.showsBelow(p)):
		return nil
	case gap.Covers != model.GivenEdits:
		// An image's row tells all that a new tag does.
		return slices.DeleteFunc(slices.Clone(edited), func(name string) bool { return gap.Quiet && twin != nil && a.edits.onlyRetags(name, a.Pairs) })
	case gap.Hides&model.OneFile != 0 && twin != nil:
		if causes = givenFiles(gap.Given, twin.Given); len(causes) == 0 {
			return a.edits.among(edited, gap.At.File)
		}
		causes = append(causes, gap.At.File)
	case twin == nil:
		causes = append(givenFiles(gap.Given, nil), gap.At.File)
	default:
		if causes = givenFiles(gap.Given, twin.Given); gap.Version != twin.Version {
			causes = append(causes, gap.At.File)
		}
	}
	if files := a.edits.among(edited, causes...); len(files) > 0 || len(causes) == 0 {
		return files
	}
	return slices.Clone(edited) // The cause is out of the values' sight, as when a patch is no longer listed.
}

// showsBelow reports whether an edit shows in a unit that a pair deploys, as a helmfile's values do in its charts.
func (a *accountant) showsBelow(p *model.Pair) bool {
	return slices.ContainsFunc(a.Pairs, func(child *model.Pair) bool {
		deployer := child.Is.GitOps.Deployer
		return deployer != nil && deployer.Parent == p.Unit() && Shows(child)
	})
}

// givenFiles returns the files behind the values in which two lists of what a part is given differ.
func givenFiles(one, other []model.Node) []string {
	var sites []model.Site
	if len(one) == len(other) {
		for i := range one {
			sites = append(sites, model.Differences(one[i], other[i])...)
		}
	} else {
		for _, lists := range [][2][]model.Node{{one, other}, {other, one}} {
			for _, n := range lists[0] {
				if n.Exists() && !slices.ContainsFunc(lists[1], func(twin model.Node) bool { return reflect.DeepEqual(n.Value, twin.Value) }) {
					sites = append(sites, n.At)
				}
			}
		}
	}
	var files []string
	for _, site := range sites {
		files = append(files, "") // A value differs, even if no line is known for it.
		for _, line := range site.Locate() {
			files = append(files, line.File)
		}
	}
	return files
}

// versionChange is a remote base or module that comes, goes or moves to another version.
type versionChange struct{ before, after *model.Gap }

var versionKinds = map[model.GapCode]report.VersionKind{model.RemoteBase: report.Base, model.RemoteModule: report.Module}

func versionChanges(p *model.Pair) []versionChange {
	if p.Part != model.Reached || !p.Comparable() || p.Regrouped {
		return nil
	}
	old, current := gapsByKey(p.Was.Gaps), gapsByKey(p.Is.Gaps)
	var changes []versionChange
	for i, gap := range p.Is.Gaps {
		if was := old[gapKey{gap.Code, gap.ID}]; gap.Name != "" && (was == nil || was.Name != gap.Name || was.Version != gap.Version) {
			changes = append(changes, versionChange{was, &p.Is.Gaps[i]})
		}
	}
	for i, gap := range p.Was.Gaps {
		if gap.Name != "" && current[gapKey{gap.Code, gap.ID}] == nil {
			changes = append(changes, versionChange{before: &p.Was.Gaps[i]})
		}
	}
	return changes
}

// Versions returns one row for each provider, remote base or remote module whose version changes.
func Versions(pairs []*model.Pair, scrub func(string) string) []report.VersionChange {
	rows := []report.VersionChange{}
	for _, p := range pairs {
		first := len(rows)
		for _, c := range versionChanges(p) {
			gap, none := cmp.Or(c.after, c.before), &model.Gap{}
			from, to := cmp.Or(c.before, none).Version, cmp.Or(c.after, none).Version
			bump := constraintBump(from, to)
			switch {
			case c.before == nil:
				bump = model.Added
			case c.after == nil:
				bump = model.Removed
			case c.before.Name != c.after.Name:
				bump = model.Other
			}
			row := report.VersionChange{
				Target: p.Unit().Path, Variant: scrub(p.Unit().FullVariant()), Kind: versionKinds[gap.Code], Name: scrub(gap.Name), From: scrub(from), To: scrub(to), Change: string(bump),
			}
			if c.after != nil && c.after.Resolved != to {
				row.Resolved = scrub(c.after.Resolved)
			}
			if !slices.Contains(rows[first:], row) {
				rows = append(rows, row)
			}
		}
		for _, c := range p.Changes.Terraform.Versions {
			if !c.Unread {
				rows = append(rows, report.VersionChange{Target: p.Unit().Path, Kind: report.VersionKind(c.Kind), Name: scrub(c.Name), From: scrub(c.From), To: scrub(c.To), Change: string(c.Bump)})
			}
		}
	}
	return rows
}
