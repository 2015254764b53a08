package compare

import (
	"cmp"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
)

// Images returns one row for each container whose image changes. others are further targets of the head,
// which say what the same container runs where it does not change.
func Images(pairs []*Pair, others []*model.Target, scrub func(string) string) []report.Image {
	bumped := map[*model.Container]bool{}
	for _, p := range pairs {
		for _, c := range p.Changes.Containers {
			bumped[c.After] = c.Bump != ""
		}
	}
	steady := map[string][]report.Running{}
	for _, t := range others {
		for _, c := range defaultContainers(t) {
			if key := authoredContainer(c.workload.Subject, c.Container); !bumped[c.Container] && !t.Fragment && c.Image.Text != "" {
				steady[key] = append(steady[key], report.Running{Target: t.Path, Image: scrub(c.Image.Text)})
			}
		}
	}

	rows := []report.Image{}
	for _, p := range pairs {
		for _, c := range p.Changes.Containers {
			if c.Bump == "" {
				continue
			}
			row := report.Image{
				Target: p.Ref().Path, Workload: scrub(c.Workload.Kind + "/" + c.Workload.Name),
				Container: scrub(cmp.Or(c.After, c.Before).Name), Change: string(c.Bump),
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
			rows = append(rows, row)
		}
	}
	return rows
}

// authoredContainer is the same for one container of one base in every overlay.
func authoredContainer(w model.Subject, c *model.Container) string {
	file := ""
	if lines := w.At.Locate(); len(lines) > 0 {
		file = lines[0].File
	}
	return file + "\x00" + w.At.Identity() + "\x00" + c.Name
}

// Objects returns the Kubernetes objects that change, each with its changed fields.
func Objects(pairs []*Pair, scrub func(string) string) []report.Object {
	rows := []report.Object{}
	for _, p := range pairs {
		for _, c := range p.Changes.Objects {
			o := cmp.Or(c.After, c.Before)
			if o.Platform != model.Kubernetes {
				continue
			}
			row := report.Object{Target: p.Ref().Path, Kind: o.Kind, Namespace: scrub(o.Namespace), Name: scrub(o.Name), Action: string(c.Action)}
			if c.Action == model.Update {
				row.Fields = Fields(c.Before.Body, c.After.Body, scrub)
			}
			rows = append(rows, row)
		}
	}
	return rows
}
