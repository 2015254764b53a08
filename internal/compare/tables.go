package compare

import (
	"cmp"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/secret"
)

// Images returns one row for each container whose image changes.
func Images(pairs []*model.Pair, scrub func(string) string) []report.Image {
	steady, rows := steadyImages(pairs, scrub), []report.Image{}
	for _, p := range pairs {
		var own []report.Image
		for _, c := range p.Changes.Containers {
			if c.Bump == "" {
				continue
			}
			row := report.Image{
				Target: p.Unit().Path, Variant: scrub(p.Unit().FullVariant()), Workload: scrub(c.Workload.Kind + "/" + c.Workload.Name),
				Container: scrub(cmp.Or(c.After, c.Before).Name), Change: string(c.Bump), Environment: scrub(c.Environment),
			}
			if c.Before != nil {
				row.From = scrub(c.Before.Image.Text)
			}
			if c.After != nil {
				row.To = scrub(c.After.Image.Text)
			}
			if c.Before != nil && c.After != nil && c.Platform == model.Kubernetes {
				row.Elsewhere = steady[authoredContainer(c.Workload, c.After)]
			}
			own = append(own, row)
		}
		if p.Is.Plan == nil {
			rows = append(rows, own...)
		} else if p.Is.Plan.SpeaksFor != "" {
			rows = joinImages(rows, own, p.Is.Plan.SpeaksFor)
		}
	}
	return rows
}

// steadyImages says what each authored container runs in the overlays where that does not change.
func steadyImages(pairs []*model.Pair, scrub func(string) string) map[string][]report.Running {
	bumped := map[*model.Container]bool{}
	for _, p := range pairs {
		for _, c := range p.Changes.Containers {
			bumped[c.After] = c.Bump != ""
		}
	}
	steady := map[string][]report.Running{}
	for _, p := range slices.SortedStableFunc(slices.Values(pairs), func(a, b *model.Pair) int { return a.Unit().Compare(b.Unit()) }) {
		if t := p.After; t != nil && t.Kind == model.Overlay && t.Standing == model.Deployed {
			for _, c := range defaultContainers(t, func(o *model.Object) string { return o.ID }) {
				if key := authoredContainer(c.workload.Subject, c.Container); !bumped[c.Container] && c.Image.Text != "" {
					steady[key] = append(steady[key], report.Running{Target: t.Path, Variant: scrub(t.FullVariant()), Image: scrub(c.Image.Text)})
				}
			}
		}
	}
	return steady
}

// Charts returns one row for each remote chart whose version changes.
func Charts(pairs []*model.Pair, scrub func(string) string) []report.Chart {
	rows := []report.Chart{}
	for _, p := range pairs {
		var own []report.Chart
		for _, m := range p.Changes.Releases {
			own = append(own, report.Chart{
				Target: p.Unit().Path, Variant: scrub(p.Unit().FullVariant()), Release: scrub(m.After.Name), Chart: scrub(m.After.Chart),
				From: scrub(m.Before.Version.Text), To: scrub(m.After.Version.Text), Resolved: scrub(resolved(pairs, m.After)), Change: string(m.Bump),
			})
		}
		if p.Is.Plan == nil {
			rows = append(rows, own...)
		} else if p.Is.Plan.SpeaksFor != "" {
			rows = joinCharts(rows, own, p.Is.Plan.SpeaksFor)
		}
	}
	return rows
}

// resolved returns the version that was fetched for a release's range, or "".
func resolved(pairs []*model.Pair, release model.Release) string {
	for _, p := range pairs {
		for _, gap := range p.Is.Gaps {
			if gap.Code == model.RemoteChart && path.Base(gap.ID) == release.Chart && gap.Version == release.Version.Text && gap.Resolved != gap.Version {
				return gap.Resolved
			}
		}
	}
	return ""
}

func releaseBumps(p *model.Pair) []model.ReleaseChange {
	if p.Before == nil || p.After == nil || !p.Comparable() {
		return nil
	}
	var bumps []model.ReleaseChange
	for _, after := range p.After.Releases {
		j := slices.IndexFunc(p.Before.Releases, func(r model.Release) bool { return r.At.Object.ID == after.At.Object.ID && r.Chart == after.Chart })
		if j >= 0 && p.Before.Releases[j].Version.Text != after.Version.Text && p.Before.Releases[j].Version.Text != "" && after.Version.Text != "" {
			before := p.Before.Releases[j]
			bump := VersionBump(before.Version.Text, after.Version.Text)
			if bump == model.Downgrade && before.Repository != after.Repository {
				bump = model.Other // Another publisher counts from another start.
			}
			bumps = append(bumps, model.ReleaseChange{Before: before, After: after, Bump: bump})
		}
	}
	return bumps
}

// tabled returns, for each unit, the changes of value that the table of images and charts already shows.
// A deployer's variable is shown by the row of what it deploys.
func tabled(pairs []*model.Pair) map[model.Unit]map[[2]string]bool {
	shown := map[model.Unit]map[[2]string]bool{}
	for _, p := range pairs {
		units := []model.Unit{p.Unit()}
		if deployer := p.Is.GitOps.Deployer; deployer != nil {
			units = append(units, deployer.Parent)
		}
		for _, texts := range tabledTexts(p) {
			for _, unit := range units {
				if shown[unit] == nil {
					shown[unit] = map[[2]string]bool{}
				}
				from, to := aroundDifference(texts[0], texts[1])
				shown[unit][[2]string{from, to}] = true
			}
		}
	}
	return shown
}

func tabledTexts(p *model.Pair) (texts [][2]string) {
	for _, m := range p.Changes.Releases {
		texts = append(texts, [2]string{m.Before.Version.Text, m.After.Version.Text})
	}
	for _, c := range p.Changes.Containers {
		if c.Before != nil && c.After != nil && c.Bump != "" {
			from, to := c.Before.Image, c.After.Image
			texts = append(texts, [][2]string{{from.Text, to.Text}, {from.Tag, to.Tag}, {from.Digest, to.Digest}, {from.Tag + "@" + from.Digest, to.Tag + "@" + to.Digest}}...)
		}
	}
	return texts
}

var (
	// A value can move along with a version by chance, so its place has to speak of one, and that of a short number most plainly.
	versionPlace = regexp.MustCompile(`(?i)tag|version|image|revision|digest|chart|\bref\b|\bsubstitute\b`)
	versionField = regexp.MustCompile(`(?i)(tag|version|image|revision)[^.]*$`)
	settingPlace = regexp.MustCompile(`\b(env|args|command)[[.]|^data\.`)
)

func isTabled(f report.Field, shown map[[2]string]bool) bool {
	from, to := strings.Trim(f.From, `"`), strings.Trim(f.To, `"`)
	if len(f.Lines) > 0 || !shown[[2]string{from, to}] {
		return false
	}
	if _, err := strconv.ParseFloat(to, 64); err == nil {
		return versionField.MatchString(f.Path)
	}
	return strings.ContainsAny(to, "/:") || versionField.MatchString(f.Path) || versionPlace.MatchString(f.Path) && !settingPlace.MatchString(f.Path)
}

// authoredContainer is the same for one container of one base in every overlay.
func authoredContainer(w model.Subject, c *model.Container) string {
	file := ""
	if lines := w.At.Locate(); len(lines) > 0 {
		file = lines[0].File
	}
	return file + "\x00" + w.At.Identity() + "\x00" + c.Name
}

// Objects returns the Kubernetes objects and Nomad jobs that change, each with its changed fields. each runs some jobs side by side.
func Objects(pairs []*model.Pair, secrets *secret.Masker, each func(n int, job func(i int) error) error) ([]report.Object, error) {
	type change struct {
		model.ObjectChange
		unit        model.Unit
		differences []model.PlanField
	}
	var changes []change
	for _, p := range pairs {
		for _, c := range slices.Concat(p.Changes.Objects, p.Jobs) {
			if cmp.Or(c.After, c.Before).Platform != model.Terraform && p.Is.Plan == nil && !followsTemplate(p, c) {
				changes = append(changes, change{ObjectChange: c, unit: p.Unit()})
			}
		}
	}
	// Concealing learns secrets, so all of it comes before any scrubbing.
	if err := each(len(changes), func(i int) error {
		if c := &changes[i]; c.Action == model.Update {
			c.differences = differences(c.Before.Body, c.After.Body, secrets)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	rows, scrub, shown := make([]report.Object, len(changes)), secrets.Scrub, tabled(pairs)
	for i, c := range changes {
		o := cmp.Or(c.After, c.Before)
		rows[i] = report.Object{
			Target: c.unit.Path, Variant: scrub(cmp.Or(o.Environment, c.unit.FullVariant())), Kind: o.Kind, Namespace: scrub(o.Namespace), Name: scrub(o.Name),
			Action: string(c.Action), Fields: fields(c.differences, secrets),
		}
		for j, f := range rows[i].Fields {
			rows[i].Fields[j].Image = isTabled(f, shown[c.unit])
		}
	}
	return rows, nil
}

// followsTemplate reports whether a generated Application changes with its ApplicationSet's template alone, whose row says the same.
func followsTemplate(p *model.Pair, c model.ObjectChange) bool {
	return c.Action == model.Update && c.Before.Generator != nil && c.After.Generator != nil &&
		!reflect.DeepEqual(c.Before.Generator.Get("spec", "template").Value, c.After.Generator.Get("spec", "template").Value) &&
		reflect.DeepEqual(c.Before.Generator.Get("spec", "generators").Value, c.After.Generator.Get("spec", "generators").Value) &&
		len(p.Is.GitOps.Generators) == 0
}
