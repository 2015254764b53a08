package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/report"
)

// imageRow is one line of the image table, in the report's notation.
type imageRow struct{ image, change, kind, where string }

// imageRows makes one row of each change, however many targets and containers it reaches. Leaps come first, and then other bumps.
func imageRows(r *report.Report, names targetNames) []imageRow {
	groups := imageGroups(r)
	rows := make([]imageRow, len(groups))
	for i, group := range groups {
		fromName, from := splitImage(group[0].From)
		toName, to := splitImage(group[0].To)
		row := imageRow{image: tick(shortImage(cmp.Or(toName, fromName))), kind: group[0].Change}
		switch {
		case fromName == "":
			row.change = tick(to)
		case toName == "":
			row.change = tick(from)
		case fromName != toName:
			row.change = tick(fromName+":"+from) + " → " + tick(toName+":"+to)
		default:
			row.change = tick(from) + " → " + tick(to)
		}
		row.where = join(" ", names.list(distinct(group, func(i report.Image) string { return place(i.Target, i.Variant) })), environments(group), elsewhere(group[0], names))
		rows[i] = row
	}
	var charts []imageRow
	for _, group := range chartGroups(r) {
		c := group[0]
		where := names.list(distinct(group, func(c report.Chart) string { return place(c.Target, c.Variant) }))
		charts = append(charts, imageRow{tick(c.Chart) + " (chart)", tick(c.From) + " → " + tick(c.To) + resolved(c.Resolved), c.Change, where})
	}
	for _, group := range versionGroups(r) {
		v := group[0]
		change := tick(cmp.Or(v.From, "any")) + " → " + tick(cmp.Or(v.To, "any"))
		if v.Change == "added" || v.Change == "removed" {
			change = tick(v.From + v.To)
		}
		where := names.list(distinct(group, func(v report.VersionChange) string { return place(v.Target, v.Variant) }))
		charts = append(charts, imageRow{tick(v.Name) + " (" + string(v.Kind) + ")", change + resolved(v.Resolved), v.Change, where})
	}
	rows = append(charts, rows...)
	routine := slices.DeleteFunc(slices.Clone(rows), func(row imageRow) bool { return isLeap(row.kind) })
	return append(slices.DeleteFunc(rows, func(row imageRow) bool { return !isLeap(row.kind) }), routine...)
}

// isLeap reports whether a kind of change is no routine one.
func isLeap(kind string) bool { return kind == "major" || kind == "downgrade" }

func resolved(version string) string {
	if version == "" {
		return ""
	}
	return " (" + tick(version) + ")"
}

func versionGroups(r *report.Report) [][]report.VersionChange {
	return groupBy(r.Versions, func(v report.VersionChange) [4]string { return [4]string{v.Name, v.From, v.To, v.Change} })
}

func chartGroups(r *report.Report) [][]report.Chart {
	return groupBy(r.Charts, func(c report.Chart) [3]string { return [3]string{c.Chart, c.From, c.To} })
}

func imageGroups(r *report.Report) [][]report.Image {
	groups := groupBy(r.Images, func(i report.Image) [2]string { return [2]string{i.From, i.To} })
	order := func(group []report.Image) int { return slices.Index([]string{"added", "removed"}, group[0].Change) }
	slices.SortStableFunc(groups, func(a, b []report.Image) int { return order(a) - order(b) })
	return groups
}

func environments(group []report.Image) string {
	var ticked []string
	for _, name := range distinct(group, func(i report.Image) string { return i.Environment }) {
		if name != "" {
			ticked = append(ticked, tick(name))
		}
	}
	if len(ticked) == 0 {
		return ""
	}
	return "(" + strings.Join(ticked, ", ") + ")"
}

func elsewhere(image report.Image, names targetNames) string {
	var parts []string
	for _, group := range groupBy(image.Elsewhere, func(r report.Running) string { return r.Image }) {
		_, version := splitImage(group[0].Image)
		verb := " runs "
		targets := distinct(group, func(r report.Running) string { return place(r.Target, r.Variant) })
		if len(targets) > 1 {
			verb = " run "
		}
		parts = append(parts, names.list(targets)+verb+tick(version))
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts[:min(len(parts), maxNamed)], "; ") + ")"
}

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// splitImage returns a reference's repository and its version, with a digest cut short.
func splitImage(reference string) (name, version string) {
	name, digest, _ := strings.Cut(reference, "@")
	// A colon inside ${NAME:=default} is no separator.
	plain := variable.ReplaceAllStringFunc(name, func(match string) string { return strings.Repeat("x", len(match)) })
	if colon := strings.LastIndexByte(plain, ':'); colon > strings.LastIndexByte(plain, '/') {
		name, version = name[:colon], name[colon+1:]
	}
	if _, hex, found := strings.Cut(digest, ":"); found {
		version += "@" + hex[:min(len(hex), 12)]
	}
	return name, cmp.Or(version, "latest")
}

// shortImage drops the registry.
func shortImage(name string) string {
	if registry, rest, found := strings.Cut(name, "/"); found && strings.ContainsAny(registry, ".:«") {
		return rest
	}
	return name
}

func imageHeadline(r *report.Report) string {
	kinds := map[string][]string{}
	for _, group := range chartGroups(r) {
		kinds["chart bump"] = append(kinds["chart bump"], group[0].Change)
	}
	for _, group := range versionGroups(r) {
		if v := group[0]; v.Change != "added" && v.Change != "removed" {
			kinds[string(v.Kind)+" bump"] = append(kinds[string(v.Kind)+" bump"], v.Change)
		}
	}
	for _, group := range imageGroups(r) {
		noun := cmp.Or(map[string]string{"added": "new image", "removed": "removed image"}[group[0].Change], "image bump")
		kinds[noun] = append(kinds[noun], group[0].Change)
	}
	var parts []string
	for _, noun := range []string{"chart bump", "base bump", "module bump", "provider bump", "image bump", "new image", "removed image"} {
		part, all := counted(len(kinds[noun]), noun), len(kinds[noun])
		switch major := len(slices.DeleteFunc(kinds[noun], func(kind string) bool { return kind != "major" })); major {
		case 0:
		case all:
			part += " (major)"
		default:
			part += fmt.Sprintf(" (%d major)", major)
		}
		parts = append(parts, part)
	}
	return join(", ", parts...)
}
