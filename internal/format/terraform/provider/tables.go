package provider

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed names.txt guards.txt limits/*.txt
var facts embed.FS

// rows maps the first word of each line of some tables to the rest.
func rows(pattern string) map[string][][]string {
	all := map[string][][]string{}
	names, _ := fs.Glob(facts, pattern) // They are embedded.
	for _, name := range names {
		text, _ := facts.ReadFile(name)
		for line := range strings.Lines(string(text)) {
			if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
				all[words[0]] = append(all[words[0]], words[1:])
			}
		}
	}
	return all
}

var (
	nameRows  = sync.OnceValue(func() map[string][][]string { return rows("names.txt") })
	guardRows = sync.OnceValue(func() map[string][][]string { return rows("guards.txt") })
)

// Naming says what no two resources of a type can share.
type Naming struct {
	// Argument must be unique among the resources that agree in Within, and in their account unless Global is set.
	Argument string
	Within   []string
	Global   bool
}

// Naming is false for a type of which nothing is known to be unique.
func (t Type) Naming() (Naming, bool) {
	lines := nameRows()[t.Name]
	if len(lines) == 0 {
		return Naming{}, false
	}
	if words := lines[0]; !slices.Contains(words, "*") {
		return Naming{Argument: words[0], Within: words[1:]}, true
	}
	return Naming{Argument: lines[0][0], Global: true}, true
}

// NamedTypes returns, in order, the types that have a Naming.
func NamedTypes() []string { return slices.Sorted(maps.Keys(nameRows())) }

// Guard is a protection that is off unless Argument is set. Resources are alike when they agree in Alike.
type Guard struct {
	Argument string
	Alike    []string
}

// Guards returns the protections that a resource can be without.
func (t Type) Guards() []Guard {
	var guards []Guard
	for _, words := range guardRows()[t.Name] {
		guards = append(guards, Guard{words[0], words[1:]})
	}
	return guards
}

// Setting is the part that an argument of a provider plays in where its resources end up.
type Setting uint8

// The parts.
const (
	// Access is any setting that may lead to another account, such as a credential or an endpoint.
	Access Setting = iota
	// Account names the account.
	Account
	// Default stands in for a resource's own argument of that name.
	Default
	// Cosmetic has no bearing on it.
	Cosmetic
)

// SettingOf classes an argument of a provider block.
func SettingOf(name string) Setting {
	switch name {
	case "allowed_account_ids", "assume_role", "subscription_id":
		return Account
	case "project", "region", "zone":
		return Default
	case "alias", "version", "default_tags", "ignore_tags", "default_labels", "features", "max_retries", "user_project_override", "billing_project":
		return Cosmetic
	default:
		return Access
	}
}

// IsAccount reports whether an argument of a resource names its account.
func IsAccount(argument string) bool { return argument == "project" }
