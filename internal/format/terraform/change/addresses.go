package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

// maxDestinations bounds the addresses that moved blocks are followed to, since they can form a cycle.
const maxDestinations = 64

func below(address, outer string) bool {
	rest, inside := strings.CutPrefix(address, outer)
	return inside && outer != "" && (rest == "" || rest[0] == '.')
}

// moves is what the head's moved, removed and import blocks do to the addresses in the state.
type moves []model.Move

// destinations returns an address, followed by all that moved blocks carry it to.
func (ms moves) destinations(address string) []string {
	found := []string{address}
	for i := 0; i < len(found) && len(found) < maxDestinations; i++ {
		for _, m := range ms {
			if m.To == "" || !below(found[i], m.From) {
				continue
			}
			if next := m.To + found[i][len(m.From):]; !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

// settles reports whether a removed block lets go of an address, or whether the parts of a module are moved one by one.
func (ms moves) settles(address string) bool {
	return slices.ContainsFunc(ms, func(m model.Move) bool {
		return m.To == "" && below(address, m.From) || m.From != address && below(m.From, address) && !below(m.To, address)
	})
}

// addressChanges finds the blocks that Terraform would destroy and create only because their address changes,
// and the resources that it would only destroy.
func addressChanges(before, after *model.Module) ([]model.AddressChange, []model.RemovedResource) {
	old := map[string]model.StateBlock{}
	for _, b := range before.Blocks {
		old[b.Address] = b
	}
	var changes []model.AddressChange
	var added []model.StateBlock
	for _, b := range after.Blocks {
		if was, existed := old[b.Address]; !existed {
			added = append(added, b)
		} else if change, changed := rekeyed(was, b, before.Moves, after.Moves); changed {
			changes = append(changes, change)
		}
		delete(old, b.Address)
	}
	var stranded []model.StateBlock
	for _, was := range before.Blocks {
		if _, gone := old[was.Address]; !gone {
			continue
		}
		destinations := moves(after.Moves).destinations(was.Address)
		added = slices.DeleteFunc(added, func(b model.StateBlock) bool { return slices.Contains(destinations, b.Address) })
		if !slices.ContainsFunc(destinations[1:], after.Interface.Declares) && !slices.ContainsFunc(destinations, moves(after.Moves).settles) {
			stranded = append(stranded, was)
		}
	}
	intoRemote := slices.ContainsFunc(added, func(b model.StateBlock) bool { return b.Remote })
	renamed, gone := renames(stranded, added, before, after)
	changes = slices.Concat(changes, renamed, strayMoves(before, after))
	// One moved block in a module serves all its calls.
	told := map[string]bool{}
	return slices.DeleteFunc(changes, func(c model.AddressChange) bool {
		key := fmt.Sprint(c.At.Locate(), c.From, c.To)
		repeated := told[key]
		told[key] = true
		return repeated
	}), removedResources(gone, after, intoRemote)
}

// removedResources places each resource on its own block, or on the outermost module call that went with it.
func removedResources(gone []model.StateBlock, after *model.Module, intoRemote bool) []model.RemovedResource {
	calls := slices.DeleteFunc(slices.Clone(gone), func(b model.StateBlock) bool { return !isCall(b) })
	var removed []model.RemovedResource
	for _, b := range slices.DeleteFunc(gone, isCall) {
		if after.Interface.Declares(b.Address) {
			continue // Its module is now a remote one.
		}
		_, existed := b.Instances()
		spared := b.Arguments()["deletion_policy"] != 0 || b.Arguments()["skip_destroy"] != 0
		r := model.RemovedResource{Before: b.At, Address: b.Address, Type: b.Type, Doubtful: intoRemote || spared || !existed}
		if i := slices.IndexFunc(calls, func(call model.StateBlock) bool { return below(b.Address, call.Address) }); i >= 0 {
			r.Before = calls[i].At
		}
		removed = append(removed, r)
	}
	return removed
}

func isCall(b model.StateBlock) bool {
	return strings.HasPrefix(b.Address[len(enclosing(b.Address)):], "module.")
}

// rekeyed judges a block that keeps its address. Terraform itself moves between no key and [0].
func rekeyed(was, b model.StateBlock, before, after moves) (model.AddressChange, bool) {
	if was.Repeat != "for_each" && b.Repeat != "for_each" || was.Repeat == b.Repeat && b.NamedBy == "" {
		return model.AddressChange{}, false
	}
	change := addressChange(was, b)
	if change.At = b.RepeatAt; b.Repeat == "" {
		change.At = b.At
	}
	change.Keys = keyChanges(was, b)
	change.Keys = slices.DeleteFunc(change.Keys, func(k model.KeyChange) bool {
		return slices.ContainsFunc(after, func(m model.Move) bool {
			return m.From == b.Address && (m.FromKey == k.From || m.FromKey == "" && m.To != m.From)
		})
	})
	mentioned := slices.ContainsFunc(after, func(m model.Move) bool {
		return m.From == b.Address || m.From != "" && (below(m.From, b.Address) || below(m.To, b.Address)) &&
			!slices.ContainsFunc(before, func(old model.Move) bool { return old.From == m.From && old.To == m.To && old.FromKey == m.FromKey })
	})
	return change, len(change.Keys) > 0 || was.Repeat != b.Repeat && !mentioned
}

// renames pairs the blocks whose state has nowhere to go with the new ones that are most like them, and returns the rest.
func renames(stranded, added []model.StateBlock, before, after *model.Module) (changes []model.AddressChange, gone []model.StateBlock) {
	var renamed []string
	old, now := contentsOf(before.Blocks), contentsOf(after.Blocks)
	for _, was := range stranded {
		if slices.ContainsFunc(renamed, func(outer string) bool { return below(was.Address, outer) }) {
			continue
		}
		i := likest(was, added, old, now)
		if i < 0 {
			i = meantDestination(was, added, after.Moves)
		}
		if i < 0 {
			gone = append(gone, was)
			continue
		}
		next := added[i]
		renamed, added = append(renamed, was.Address), slices.DeleteFunc(added, func(b model.StateBlock) bool { return below(b.Address, next.Address) })
		change, swapped := addressChange(was, next), false
		if was.Repeat != next.Repeat {
			change.Keys = keyChanges(was, next)
		}
		for _, m := range after.Moves {
			if m.From == was.Address && m.To != m.From {
				change.Astray = strings.TrimPrefix(m.To, strings.TrimSuffix(was.Address, change.From))
				change.At = model.Anchor(next.At.Object.ID, append(next.At.Locate(), m.ToAt)...)
			}
			change.Imported = change.Imported || m.From == "" && m.To == next.Address
			swapped = swapped || m.From == next.Address && m.To == was.Address
		}
		// Terraform rejects a block with its ends swapped, and that error says it all.
		if !swapped {
			changes = append(changes, change)
		}
	}
	return changes, gone
}

func likest(was model.StateBlock, candidates []model.StateBlock, before, after contents) int {
	best, bestLikeness := -1, 0.0
	for i, b := range candidates {
		if b.Type != was.Type && (lineage(b.Type) != lineage(was.Type) || !hasName(was.Name())) {
			continue
		}
		l := likeness(was, b)
		if l < minLikeness && sharesResources(before[was.Address+"."], after[b.Address+"."]) {
			l = minLikeness
		}
		if l >= minLikeness && l > bestLikeness {
			best, bestLikeness = i, l
		}
	}
	return best
}

// addressChange drops the module calls that both addresses share, since a moved block belongs below them.
func addressChange(was, b model.StateBlock) model.AddressChange {
	from, to := strings.Split(was.Address, "."), strings.Split(b.Address, ".")
	for len(from) > 2 && len(to) > 2 && slices.Equal(from[:2], to[:2]) {
		from, to = from[2:], to[2:]
	}
	return model.AddressChange{
		At: b.At, From: strings.Join(from, "."), To: strings.Join(to, "."), RepeatBefore: was.Repeat, RepeatAfter: b.Repeat,
		Retyped: was.Type != b.Type && lineage(was.Type) == lineage(b.Type),
	}
}

// meantDestination finds the new block whose address a moved block has misspelt, or returns -1.
func meantDestination(was model.StateBlock, added []model.StateBlock, ms moves) int {
	return slices.IndexFunc(added, func(b model.StateBlock) bool {
		return b.Type == was.Type && slices.ContainsFunc(ms, func(m model.Move) bool {
			return m.From == was.Address && suggest.Misspelling(m.To, []string{b.Address}) != ""
		})
	})
}

// strayMoves finds the moved blocks that the change leads to a misspelt address, for a block that had left the base
// already. A state that still has it under the old address loses it.
func strayMoves(before, after *model.Module) []model.AddressChange {
	var changes []model.AddressChange
	for _, m := range after.Moves {
		if m.From == "" || m.To == "" || after.Interface.Declares(m.To) || before.Interface.Declares(m.From) || before.Interface.Declares(m.To) ||
			slices.ContainsFunc(before.Moves, func(old model.Move) bool { return old.To == m.To }) {
			continue
		}
		destinations := moves(after.Moves).destinations(m.To)
		if slices.ContainsFunc(destinations, after.Interface.Declares) || slices.ContainsFunc(destinations, moves(after.Moves).settles) {
			continue
		}
		addresses := make([]string, len(after.Blocks))
		for i, b := range after.Blocks {
			addresses[i] = b.Address
		}
		if meant := suggest.Misspelling(m.To, addresses); meant != "" {
			changes = append(changes, model.AddressChange{At: model.Anchor("moved/"+m.From, m.ToAt), From: m.From, To: meant, Astray: m.To})
		}
	}
	return changes
}
