package review

import (
	"regexp"
	"slices"

	"github.com/planreview/planreview/internal/compare"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
)

// reviewTheRest lets a folder of manifests be compared although some of its files parse on neither side.
func reviewTheRest(p *compare.Pair) {
	unparsed := func(t *model.Target) (files []string) {
		for _, fault := range t.Faults {
			if fault.Tool == "yaml" {
				files = append(files, fault.At.Locate()[0].File)
			}
		}
		return files
	}
	if p.Before == nil || p.After == nil || p.After.Kind != model.Manifests || len(unparsed(p.After)) == 0 || !slices.Equal(unparsed(p.Before), unparsed(p.After)) {
		return
	}
	for _, t := range []*model.Target{p.Before, p.After} {
		t.Broken, t.Unseen = false, append(t.Unseen, "*")
		for _, file := range unparsed(t) {
			t.Skip("`%s` does not parse, and did not before this change either", file)
		}
	}
}

var scaffoldFolder = regexp.MustCompile(`(?i)(^|/)[._]?(templates?|skeletons?|skel|scaffold(ing|s)?|boilerplates?|[^/]*\{\{[^/]*)(/|$)`)

// excuseScaffold clears the faults of an overlay that is there to be filled in and copied elsewhere. It lies in a folder
// for templates, has not built there, and nothing deploys it.
func (r *run) excuseScaffold(p *compare.Pair) {
	t := p.After
	if t == nil || t.Kind != model.Overlay || !t.Broken || len(t.Faults) == 0 || p.Before != nil && !p.Before.Broken || !scaffoldFolder.MatchString(t.Path) {
		return
	}
	if len(r.head.index.DeployersOf(t.TargetRef)) == 0 && !r.setup.Settings.Discovery.Overlays.Name(t.Path) {
		t.Faults, t.Skips = nil, []string{"it lies among templates, and does not build as it stands"}
	}
}

// movedSubmodules lists the submodules that the change points at another commit, if infrastructure code uses them.
func (r *run) movedSubmodules() []report.Skip {
	var skips []report.Skip
	for _, name := range r.change.Files {
		if r.change.Base.IsSubmodule(name) && r.change.Head.IsSubmodule(name) && r.head.index.UsesFolder(name) {
			skips = append(skips, report.Skip{Target: name, Reason: "the submodule moves to another commit, whose files are not read"})
		}
	}
	return skips
}
