package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// minLikeness is the share of their arguments on which two blocks must agree to be one block under two names.
const minLikeness = 0.7

// bindingArguments say what an attachment or grant joins. When one changes, it is another resource.
var bindingArguments = []string{"policy_arn", "role", "member", "user", "zone_id"}

// generation ends the name of a resource that is replaced on purpose by counting up, as keys are rotated.
var generation = regexp.MustCompile(`[_-]v?[0-9]+$`)

func isNextGeneration(from, to string) bool {
	return generation.MatchString(to) && generation.ReplaceAllString(to, "") == generation.ReplaceAllString(from, "")
}

func below(address, outer string) bool {
	rest, inside := strings.CutPrefix(address, outer)
	return inside && outer != "" && (rest == "" || rest[0] == '.')
}

// addressChanges finds the blocks that Terraform would destroy and create only because their address changes.
func addressChanges(before, after *model.Module) []model.AddressChange {
	mentioned := func(b model.StateBlock) bool {
		return slices.ContainsFunc(after.Moves, func(m model.Move) bool {
			touches := below(b.Address, m.From) || below(b.Address, m.To) || below(m.From, b.Address) || below(m.To, b.Address)
			return m.From == b.Address || touches && !slices.Contains(before.Moves, m)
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
	// One moved block in a module serves all its calls.
	told := map[string]bool{}
	return slices.DeleteFunc(changes, func(c model.AddressChange) bool {
		key := fmt.Sprint(c.At.Locate(), c.From, c.To)
		repeated := told[key]
		told[key] = true
		return repeated
	})
}

func likest(was model.StateBlock, candidates []model.StateBlock) int {
	best, bestLikeness := -1, 0.0
	for i, b := range candidates {
		if b.Type != was.Type {
			continue
		}
		if l := likeness(was, b); l >= minLikeness && l > bestLikeness && !isNextGeneration(was.Address, b.Address) {
			best, bestLikeness = i, l
		}
	}
	return best
}

// likeness trusts a name in the cloud most. Without one it compares the source, which means the same only within one module.
func likeness(was, next model.StateBlock) float64 {
	oldName, newName := was.Name(), next.Name()
	named := strings.Trim(strings.ReplaceAll(oldName, model.UnknownText, ""), "-_/.") != ""
	from, to := enclosing(was.Address), enclosing(next.Address)
	if oldName != newName || !named && from != to && (oldName != "" || !strings.HasPrefix(from, to) && !strings.HasPrefix(to, from)) {
		return 0
	}
	certain := named && !model.IsUnknown(oldName)
	a, b, same := was.Arguments(), next.Arguments(), 0
	for name, digest := range a {
		if b[name] == digest {
			same++
		} else if from == to && (slices.Contains(bindingArguments, name) || !certain && strings.HasSuffix(name, "name")) {
			return 0
		}
	}
	share := 1.0
	if most := max(len(a), len(b)); most > 0 {
		share = float64(same) / float64(most)
	}
	if named {
		return minLikeness + share*(1-minLikeness)
	}
	return share
}

// enclosing returns the module calls at the start of an address.
func enclosing(address string) string {
	steps := strings.SplitAfter(address, ".")
	return strings.Join(steps[:len(steps)-2], "")
}

// addressChange drops the module calls that both addresses share, since a moved block belongs below them.
func addressChange(was, b model.StateBlock) model.AddressChange {
	from, to := strings.Split(was.Address, "."), strings.Split(b.Address, ".")
	for len(from) > 2 && len(to) > 2 && slices.Equal(from[:2], to[:2]) {
		from, to = from[2:], to[2:]
	}
	return model.AddressChange{At: b.At, From: strings.Join(from, "."), To: strings.Join(to, "."), RepeatBefore: was.Repeat, RepeatAfter: b.Repeat}
}
