package review

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/tree"
)

// Trust names the side of a change whose settings and policies count.
type Trust string

// The sides. By default a working tree is trusted, since it is its user's own, and a commit is not.
const (
	TrustBase Trust = "base"
	TrustHead Trust = "head"
)

// SetupOptions say where a team's settings and policies come from. The zero value reads them from the base.
type SetupOptions struct {
	From Trust
	// Policies and Data are paths on disk. They and the next three are conftest's flags.
	Policies, Data         []string
	Namespaces             []string
	AllNamespaces, Combine bool
	// Root is the repository's folder on disk, if it has one.
	Root string
	// Home stands in for the trusted side: the tip of the base, or the repository around standard input.
	Home *tree.Tree

	// ofWorkingTree makes the head the default.
	ofWorkingTree bool
	// ready is a setup that has been loaded already.
	ready *Setup
}

func (o SetupOptions) trustsHead() bool {
	return o.From == TrustHead || o.From == "" && o.ofWorkingTree
}

// Setup is a team's settings and compiled policies.
type Setup struct {
	Settings *config.Settings
	Team     *policy.Team
	// RuleIDs are those of the built-in rules and the team's.
	RuleIDs []string
}

// LoadSetup reads the settings and policies of a tree, together with those that the options name.
func LoadSetup(ctx context.Context, files *tree.Tree, options SetupOptions) (*Setup, error) {
	settings, err := config.Read(files)
	if err != nil {
		return nil, err
	}
	suites, err := options.Suites(files, settings)
	if err != nil {
		return nil, err
	}
	team, err := policy.Load(ctx, suites)
	if err != nil {
		return nil, err
	}
	s := &Setup{Settings: settings, Team: team, RuleIDs: policy.BuiltinIDs()}
	for _, rule := range team.Rules {
		s.RuleIDs = append(s.RuleIDs, rule.ID)
	}
	// Flags can leave out, for one run, conftest rules that the settings rightly name.
	return s, settings.CheckRules(s.RuleIDs, len(team.Skips)+len(options.Policies)+len(options.Namespaces) > 0)
}

// Suites returns the Rego of a tree and of the options, in the groups in which it is compiled.
func (o SetupOptions) Suites(files *tree.Tree, settings *config.Settings) ([]policy.Suite, error) {
	policies, err := o.onDisk(files, o.Policies)
	if err != nil {
		return nil, err
	}
	data, err := o.onDisk(files, o.Data)
	if err != nil {
		return nil, err
	}
	var suites []policy.Suite
	own := policy.Suite{Policies: within(files, config.PolicyFolder), Data: data, AllNamespaces: true, Optional: true}
	if files.IsDir(config.DataFolder) {
		own.Data = slices.Concat(within(files, config.DataFolder), data)
	}
	suites = append(suites, own)
	for _, run := range settings.Conftest {
		suites = append(suites, suiteOf(files, run))
	}

	// As with conftest, the flags go on top of conftest.toml, and --policy takes the place of policy/.
	asked := len(o.Namespaces) > 0 || o.AllNamespaces || o.Combine
	if settings.Conftest != nil && len(policies) == 0 && !asked {
		return suites, nil
	}
	run, err := config.UsualConftest(files)
	if err != nil {
		return nil, err
	}
	usual := suiteOf(files, run)
	usual.Guessed, usual.Combine = len(policies) == 0 && !asked, usual.Combine || o.Combine
	if len(o.Namespaces) > 0 || o.AllNamespaces {
		usual.Namespaces, usual.AllNamespaces = o.Namespaces, o.AllNamespaces
	}
	if len(data) > 0 {
		usual.Data = data
	}
	if len(policies) > 0 {
		usual.Policies = policies
	}
	// A folder that is named twice runs once.
	suites = slices.DeleteFunc(suites, func(s policy.Suite) bool {
		if !usual.Guessed && overlap(s.Policies, usual.Policies) {
			if len(usual.Data) == 0 {
				usual.Data = s.Data
			}
			return true
		}
		return false
	})
	if usual.Guessed && overlap(own.Policies, usual.Policies) {
		return suites, nil
	}
	return append(suites, usual), nil
}

func overlap(a, b []policy.Folder) bool {
	return slices.ContainsFunc(a, func(x policy.Folder) bool {
		return slices.ContainsFunc(b, func(y policy.Folder) bool {
			return tree.Within(x.String(), y.String()) || tree.Within(y.String(), x.String())
		})
	})
}

func suiteOf(files *tree.Tree, run config.Conftest) policy.Suite {
	return policy.Suite{
		Policies: within(files, run.Policy...), Data: within(files, run.Data...),
		Namespaces: run.Namespaces, AllNamespaces: run.AllNamespaces, Combine: run.Combine, Input: run.Input,
	}
}

func within(files *tree.Tree, names ...string) []policy.Folder {
	folders := make([]policy.Folder, len(names))
	for i, name := range names {
		folders[i] = policy.Folder{Tree: files, Path: name}
	}
	return folders
}

// onDisk opens the paths of a flag. When the base is asked for, it supplies those that it has: the checkout is the head's.
func (o SetupOptions) onDisk(files *tree.Tree, names []string) ([]policy.Folder, error) {
	folders := make([]policy.Folder, len(names))
	for i, name := range names {
		shown, inside := o.fromRoot(name)
		if inside && o.From == TrustBase && (files.IsDir(shown) || files.IsFile(shown)) {
			folders[i] = policy.Folder{Tree: files, Path: shown}
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return nil, fmt.Errorf("%s does not exist. Check the path of `--policy` or `--data`", name)
		}
		folders[i] = policy.Folder{Path: ".", Prefix: shown}
		if info.IsDir() {
			folders[i].Tree, err = tree.Folder(name)
		} else {
			var content []byte
			content, err = os.ReadFile(name)
			base := filepath.Base(name)
			folders[i] = policy.Folder{Tree: tree.Memory(policy.Files{base: content}), Path: base, Prefix: strings.TrimSuffix(shown, base)}
		}
		if err != nil {
			return nil, err
		}
	}
	return folders, nil
}

// fromRoot returns a path as the repository names it, or else as it was given.
// It follows no symlink in the path itself, since a change could plant one.
func (o SetupOptions) fromRoot(name string) (shown string, inside bool) {
	absolute := name
	if here, err := filepath.Abs("."); err == nil && !filepath.IsAbs(name) {
		if resolved, err := filepath.EvalSymlinks(here); err == nil {
			here = resolved
		}
		absolute = filepath.Join(here, name)
	}
	if relative, err := filepath.Rel(o.Root, absolute); err == nil && o.Root != "" && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(filepath.Clean(name)), false
}
