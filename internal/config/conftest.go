package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/planreview/planreview/internal/tree"
)

// names is a value of conftest.toml that is one name, several with commas between them, or a list.
type names []string

func (n *names) UnmarshalTOML(value any) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		*n = append(*n, strings.Split(fmt.Sprint(item), ",")...)
	}
	return nil
}

func (n names) paths() []string {
	for i := range n {
		n[i] = fromTop(n[i])
	}
	return n
}

// UsualConftest returns what `conftest test` would run at the top of a tree: policy/, unless conftest.toml says otherwise.
func UsualConftest(files *tree.Tree) (Conftest, error) {
	var own struct {
		Policy, Data, Namespace names
		AllNamespaces           bool `toml:"all-namespaces"`
		Combine                 bool
	}
	text, err := files.Text(ConftestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Conftest{Policy: []string{ConftestFolder}}, nil
	} else if err != nil {
		return Conftest{}, err
	}
	if _, err := toml.Decode(string(text), &own); err != nil {
		return Conftest{}, fmt.Errorf("`%s` is not TOML that conftest accepts", ConftestFile)
	}
	if len(own.Policy) == 0 {
		own.Policy = names{ConftestFolder}
	}
	return Conftest{Policy: own.Policy.paths(), Data: own.Data.paths(), Namespaces: own.Namespace, AllNamespaces: own.AllNamespaces, Combine: own.Combine}, nil
}
