package compare

import (
	"slices"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/tree"
)

// Account is what became of each changed file, with the gaps that are worth telling.
type Account struct {
	Files   []report.File
	Skipped []report.Skip
	// Unseen are the units in which part of the change lies behind a gap.
	Unseen []report.Where
}

// Ledger is what an account is drawn from.
type Ledger struct {
	Change *tree.Change
	Pairs  []*model.Pair
	// Open are the findings that the report tells.
	Open []report.Finding
	// Unread explains a file that no unit reads. It is false for one that is no infrastructure.
	Unread func(file string) (model.Gap, bool)
	Scrub  func(string) string
	Parse  YAMLParser
}

// rank orders the statuses, so that the one which says most about a file wins.
var rank = map[report.FileStatus]int{report.Unrelated: 1, report.NoEffect: 2, report.Changes: 3, report.NotReviewed: 4}

type accountant struct {
	Ledger
	edits   *edits
	files   map[string]report.File
	skipped []report.Skip
	unseen  []report.Where
	told    map[report.Skip]int
}

// Draw gives every changed file its status. This is the only place that does, so no format can forget to.
func (l Ledger) Draw() Account {
	a := &accountant{Ledger: l, edits: newEdits(l.Change, l.Parse), files: map[string]report.File{}, told: map[report.Skip]int{}}
	for _, p := range l.Pairs {
		if p.Part == model.Reached || p.Part == model.Idle {
			a.enter(p)
		}
	}
	account := Account{Files: make([]report.File, len(l.Change.Files))}
	for i, name := range l.Change.Files {
		if a.files[name].Status == "" {
			a.enterUnread(name)
		}
		account.Files[i] = a.files[name]
	}
	account.Skipped, account.Unseen = a.skipped, a.unseen
	slices.SortStableFunc(account.Skipped, func(x, y report.Skip) int { return oneIf(x.Old) - oneIf(y.Old) })
	return account
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// Gaps lists the gaps of units that are judged as they stand, with no change to account for.
func (l Ledger) Gaps() []report.Skip {
	a := &accountant{Ledger: l, told: map[report.Skip]int{}}
	for _, p := range l.Pairs {
		for _, gap := range p.Is.Gaps {
			if (p.Part == model.Reached || p.Part == model.Idle) && !gap.Quiet && !gap.Fetched && !a.isFinding(p, gap) {
				a.tell(p.Unit(), gap, false)
			}
		}
	}
	return a.skipped
}

func (a *accountant) mark(name string, status report.FileStatus, reason string) {
	if rank[status] > rank[a.files[name].Status] {
		a.files[name] = report.File{Path: name, Status: status, Reason: reason}
	}
}

// tell lists a gap once, and returns its reason as it may be shown.
func (a *accountant) tell(unit model.Unit, gap model.Gap, old bool) string {
	skip := report.Skip{Target: unit.Path, Code: string(gap.Code), Reason: a.Scrub(gap.Reason), Remedy: gap.Code.Remedy()}
	if !old {
		a.unseen = append(a.unseen, report.Where{Target: unit.Path, Variant: a.Scrub(unit.FullVariant())})
	}
	if gap.Tried {
		skip.Remedy = ""
	}
	if i, listed := a.told[skip]; listed {
		a.skipped[i].Old = a.skipped[i].Old && old
	} else {
		a.told[skip], skip.Old = len(a.skipped), old
		a.skipped = append(a.skipped, skip)
	}
	return skip.Reason
}

func (a *accountant) enterUnread(name string) {
	switch gap, isInfrastructure := a.Unread(name); {
	case !isInfrastructure:
		a.mark(name, report.Unrelated, gap.Reason)
	case a.edits.isCosmetic(name, name):
		a.mark(name, report.NoEffect, "")
	default:
		a.mark(name, report.NotReviewed, a.tell(model.Unit{Path: name}, gap, false))
	}
}

// enter accounts for the files that one unit reads.
func (a *accountant) enter(p *model.Pair) {
	read, edited := a.edits.of(p)
	if len(edited) == 0 && (Shows(p) || p.Before != nil && p.After != nil && p.Before.Hides(model.Everything) != p.After.Hides(model.Everything)) {
		edited = read // Where a file lies can matter too.
	}
	for _, name := range read {
		a.mark(name, report.NoEffect, "")
	}
	for i := 0; Shows(p) && i < len(edited); i++ {
		a.mark(edited[i], report.Changes, "")
	}
	if len(read) == 0 && !Shows(p) && p.Unit().Kind != model.PlanFile && p.Before != nil && p.After != nil {
		return
	}
	for _, c := range a.concerns(p, edited) {
		if a.isFinding(p, c.Gap) {
			// The finding tells all that its own file does. What the others do, it hides.
			c.files = slices.DeleteFunc(c.files, func(name string) bool {
				told := len(edited) == 1 || !a.Change.Head.IsFile(name) || a.carriesFinding(name)
				if told {
					a.mark(name, report.Changes, "")
				}
				return told
			})
			c.Quiet, c.Reason = true, "the error keeps the rest of the change out of sight"
		}
		if len(c.files) > 0 || !c.Quiet {
			reason := a.tell(p.Unit(), c.Gap, len(c.files) == 0 && p.Unit().Kind != model.PlanFile)
			for _, name := range c.files {
				a.mark(name, report.NotReviewed, reason)
			}
		}
	}
}

// Shows reports whether the report has a row for a pair.
func Shows(p *model.Pair) bool {
	return len(p.Changes.Objects)+len(p.Changes.Releases)+len(p.Jobs)+len(versionChanges(p)) > 0 ||
		len(p.Forecasts)+len(p.Changes.Terraform.Versions)+len(p.Changes.Terraform.LostGuards)+len(p.Changes.Terraform.States) > 0 ||
		slices.ContainsFunc(p.Changes.Containers, func(c model.ContainerChange) bool { return c.Bump != "" }) ||
		slices.ContainsFunc(p.Plans, func(planned *model.Pair) bool { return len(planned.Is.Plan.Changes)+len(planned.Is.Plan.Outputs) > 0 })
}

// isFinding reports whether a gap comes of a fault that an open finding tells.
func (a *accountant) isFinding(p *model.Pair, gap model.Gap) bool {
	return len(p.Is.Faults) > 0 && (gap.Hides&model.Everything != 0 || gap.Code == model.Unparsed || gap.Code == model.Rejected && gap.ID != "") &&
		slices.ContainsFunc(a.Open, func(f report.Finding) bool {
			return f.Family() == "build" && slices.Contains(f.Targets, p.Unit().Path) && (gap.Hides&model.OneFile == 0 || lies(f, gap.At.File))
		})
}

func (a *accountant) carriesFinding(name string) bool {
	return slices.ContainsFunc(a.Open, func(f report.Finding) bool { return f.Family() == "build" && lies(f, name) })
}

func lies(f report.Finding, file string) bool {
	return f.File == file || slices.ContainsFunc(f.Related, func(r report.Related) bool { return r.File == file })
}
