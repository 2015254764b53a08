package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// Claims returns the names that a deployment takes, as far as they can be compared, in the order of their addresses.
func Claims(c *model.Configuration) []model.Claim {
	providers := map[string]*model.ResourceInstance{}
	for _, p := range c.Providers {
		providers[p.Address] = p
	}
	accounts := map[string]account{}
	var claims []model.Claim
	for _, i := range c.Instances {
		t := provider.Of(i.Type)
		naming, named := t.Naming()
		if !named {
			continue
		}
		name, address := i.Value().Get(naming.Argument), i.Provider()
		if name.Text() == "" || secret.HasMarker(name.Text()) || address == "" {
			continue
		}
		if _, read := accounts[address]; !read {
			accounts[address] = accountOf(address, providers[address])
		}
		claim := model.Claim{At: name.At, Address: i.Address, Type: t.Name, Argument: naming.Argument, Name: name.Text(), Condition: condition(c, i)}
		claim.Module = strings.TrimSuffix(i.Address[:strings.LastIndex(i.Address, i.Type+".")], ".")
		if place(&claim, i.Value(), naming, accounts[address]); isComparable(key(claim)) {
			claims = append(claims, claim)
		}
	}
	slices.SortFunc(claims, func(a, b model.Claim) int { return strings.Compare(a.Address, b.Address) })
	return claims
}

// account is what a provider's settings say of where its resources go.
type account struct {
	settings model.Node
	// access spells all that may tell it from another, and named is set when a part of that is the account itself.
	access string
	named  bool
}

func accountOf(address string, block *model.ResourceInstance) account {
	if block == nil {
		// Without a block, only an alias tells it from another.
		_, alias, _ := strings.Cut(strings.TrimPrefix(address, "provider."), ".")
		return account{access: alias}
	}
	a := account{settings: block.Value().Root()}
	for name, value := range a.settings.Fields() {
		if part := provider.SettingOf(name); part == provider.Access || part == provider.Account {
			a.access, a.named = a.access+name+"="+written(value)+"\n", a.named || part == provider.Account
		}
	}
	return a
}

func place(claim *model.Claim, o *model.Object, naming provider.Naming, a account) {
	claim.Scope, claim.Configured, claim.Anchored = a.access, a.settings.Exists(), a.named || naming.Global
	for _, argument := range naming.Within {
		value := written(o.Get(argument))
		if value != "" {
			claim.Within = append(claim.Within, argument)
		}
		if provider.SettingOf(argument) == provider.Default {
			value = cmp.Or(value, written(a.settings.Get(argument)))
		}
		claim.Scope += argument + "=" + value + "\n"
		claim.Anchored = claim.Anchored || value != "" && provider.IsAccount(argument)
	}
	claim.Placed = isKnown(claim.Scope)
	claim.Anchored = claim.Anchored && claim.Placed
}

func key(c model.Claim) string {
	return strings.Join([]string{c.Type, c.Name, c.Scope, c.Condition}, "\n")
}

// Collide reports whether two claims are to one name in one place.
func Collide(a, b model.Claim) bool { return key(a) == key(b) }

// clashes sets each claim against the first to the same name.
func clashes(c *model.Configuration, claims []model.Claim) []model.NameClash {
	var found []model.NameClash
	first := map[string]model.Claim{}
	for _, claim := range claims {
		other, taken := first[key(claim)]
		switch {
		case !taken:
			first[key(claim)] = claim
		case claim.Condition != "" && model.WithoutKeys(claim.Address) == model.WithoutKeys(other.Address):
			// The instances behind unknown keys may be one.
		case !isStandIn(c, claim) && !isStandIn(c, other):
			found = append(found, model.NameClash{Claim: claim, Other: other})
		}
	}
	return found
}

func isStandIn(c *model.Configuration, claim model.Claim) bool {
	return slices.ContainsFunc(claim.At.Object.Root().Pick(append([]string{claim.Argument}, claim.Within...)...), func(n model.Node) bool {
		return c.Basis(n.At) == model.StandIn
	})
}
