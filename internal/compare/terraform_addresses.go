package compare

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// minLikeness is the share of their arguments on which two blocks must agree to be one block under two names.
const minLikeness = 0.7

// namingArguments give a resource its identity in the cloud. When one changes, the resource is replaced anyway.
var namingArguments = []string{"name", "name_prefix", "bucket", "identifier", "cluster_identifier", "family", "secret_id", "policy_arn", "role", "member"}

func below(address, outer string) bool {
	return outer != "" && (address == outer || strings.HasPrefix(address, outer+"."))
}

// addressChanges finds the blocks that Terraform would destroy and create only because their address changes.
func addressChanges(before, after *model.Module) []model.AddressChange {
	mentioned := func(b model.StateBlock) bool {
		return slices.ContainsFunc(after.Moves, func(m model.Move) bool {
			return !slices.Contains(before.Moves, m) && (below(b.Address, m.From) || below(b.Address, m.To) || below(m.From, b.Address) || below(m.To, b.Address)) ||
				m.From == b.Address
		})
	}
	old := map[string]model.StateBlock{}
	for _, b := range before.Blocks {
		old[b.Address] = b
	}
	var changes []model.AddressChange
	var added []model.StateBlock
	for _, b := range after.Blocks {
		was, existed := old[b.Address]
		delete(old, b.Address)
		switch {
		case existed && was.Repeat == b.Repeat || mentioned(b):
		case !existed:
			added = append(added, b)
		case b.Repeat == "for_each" || was.Repeat == "for_each": // Terraform itself moves between no key and [0].
			change := addressChange(was, b)
			change.At = b.RepeatAt
			if b.Repeat == "" {
				change.At = b.At
			}
			changes = append(changes, change)
		}
	}
	var renamed []string
	for _, was := range before.Blocks {
		_, gone := old[was.Address]
		if !gone || mentioned(was) || slices.ContainsFunc(renamed, func(outer string) bool { return below(was.Address, outer) }) {
			continue
		}
		if i := likest(was, added); i >= 0 {
			next := added[i]
			changes, renamed = append(changes, addressChange(was, next)), append(renamed, was.Address)
			added = slices.DeleteFunc(added, func(b model.StateBlock) bool { return below(b.Address, next.Address) })
		}
	}
	return changes
}

func likest(was model.StateBlock, candidates []model.StateBlock) int {
	best, bestLikeness := -1, 0.0
	for i, b := range candidates {
		if b.Type != was.Type {
			continue
		}
		if l := likeness(was.Arguments(), b.Arguments()); l >= minLikeness && l > bestLikeness {
			best, bestLikeness = i, l
		}
	}
	return best
}

func likeness(a, b map[string]uint64) float64 {
	same := 0
	for name, digest := range a {
		if b[name] == digest {
			same++
		} else if slices.Contains(namingArguments, name) {
			return 0
		}
	}
	if same == len(a) && same == len(b) {
		return 1
	}
	share := float64(same) / float64(max(len(a), len(b)))
	if slices.ContainsFunc(namingArguments[:5], func(name string) bool { return a[name] != 0 }) {
		return (1 + share) / 2 // The same name in the cloud says more than all the rest.
	}
	return share
}

// addressChange drops the module calls that both addresses share, since a moved block belongs below them.
func addressChange(was, b model.StateBlock) model.AddressChange {
	from, to := strings.Split(was.Address, "."), strings.Split(b.Address, ".")
	for len(from) > 2 && len(to) > 2 && slices.Equal(from[:2], to[:2]) {
		from, to = from[2:], to[2:]
	}
	return model.AddressChange{At: b.At, From: strings.Join(from, "."), To: strings.Join(to, "."), RepeatBefore: was.Repeat, RepeatAfter: b.Repeat}
}
