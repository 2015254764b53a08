package change

import (
	"maps"
	"path"
	"slices"

	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/tree"
)

// findUnread finds the variables that are given a value, and that the change leaves without a reader.
// The callers of a published module are out of sight, so any of its variables may be given one.
func findUnread(p *model.Pair, change *tree.Change) {
	if p.Was.Terraform.Readings == nil || p.Is.Terraform.Readings == nil || p.Is.Terraform.Role == model.ExampleModule {
		return
	}
	after := p.Is.Terraform.Readings(change.Changed)
	if len(after) == 0 {
		return
	}
	before := p.Was.Terraform.Readings(func(file string) bool { _, wanted := after[path.Dir(file)]; return wanted })
	for _, dir := range slices.Sorted(maps.Keys(after)) {
		old, existed := before[dir]
		if !existed {
			continue
		}
		published := dir == p.Unit().Path && p.Is.Terraform.Role == model.PublishedModule
		for _, u := range module.Unread(dir, old, after[dir]) {
			if u.Given.Object != nil || published {
				p.Changes.Unread = append(p.Changes.Unread, u)
			}
		}
	}
}
