package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/planreview/planreview/internal/config"
	"github.com/planreview/planreview/internal/review"
	"github.com/planreview/planreview/internal/tree"
)

// registerPolicies adds the flags that name policies. Those that conftest has mean the same here.
func registerPolicies(cmd *cobra.Command, o *review.SetupOptions) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.Policies, "policy", "p", nil, "run the planreview rules and conftest policies in this `folder`, in place of policy/ (repeatable)")
	flags.StringSliceVarP(&o.Data, "data", "d", nil, "give policies the JSON and YAML in this `folder` as data (repeatable)")
	flags.StringSliceVarP(&o.Namespaces, "namespace", "n", nil, "run the conftest policies of this `package` (default: main)")
	flags.BoolVar(&o.AllNamespaces, "all-namespaces", false, "run the conftest policies of every package")
	flags.BoolVar(&o.Combine, "combine", false, "give conftest policies all of a target's objects at once")
}

// registerTrust adds --settings-from, whose default is described in words.
func registerTrust(cmd *cobra.Command, from *review.Trust, byDefault string) {
	parse := func(text string) (review.Trust, error) {
		if side := review.Trust(text); side == review.TrustBase || side == review.TrustHead {
			return side, nil
		}
		return "", fmt.Errorf("%q is not a side. Use base or head", text)
	}
	cmd.Flags().Var(choice[review.Trust]{from, parse}, "settings-from", "the `side` whose settings and policies count: base or head"+byDefault)
	complete(cmd, "settings-from", string(review.TrustBase), string(review.TrustHead))
}

// home returns the top of the repository around the working directory, or else that directory, with its files.
// It lists none where a team has set up nothing, because the folder could be any size.
func home() (string, *tree.Tree, error) {
	here, err := filepath.Abs(".")
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot tell the working directory: %w", err)
	}
	exists := func(steps ...string) bool {
		_, err := os.Lstat(filepath.Join(steps...))
		return err == nil
	}
	top := ""
	for dir := here; top == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(dir, ".git") {
			top = dir
		}
	}
	top = cmp.Or(top, here)
	if !slices.ContainsFunc(config.TopNames, func(name string) bool { return exists(top, name) }) {
		return top, tree.Memory(nil), nil
	}
	files, err := tree.Folder(top)
	return top, files, err
}

// setupAround tells lint where its setup is. Input from a pipe takes that of the working directory.
func setupAround(scope tree.Scope, o *review.SetupOptions) (err error) {
	if o.Root = scope.Root; scope.Root == "" {
		o.Root, o.Home, err = home()
	}
	return err
}

// localSetup loads the settings and policies around the working directory, as they stand.
func localSetup(cmd *cobra.Command, o review.SetupOptions) (setup *review.Setup, err error) {
	if o.Root, o.Home, err = home(); err != nil {
		return nil, err
	}
	return review.LoadSetup(cmd.Context(), o.Home, o)
}
