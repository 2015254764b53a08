// Package terragrunt reads Terragrunt's files as far as the repository decides them. Nothing in them is run.
package terragrunt

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// maxConfigs bounds the files that one unit reads through each other.
const maxConfigs = 200

// config is one file, as one unit sees it.
type config struct {
	*reader
	eval.Scope
	file *module.File
	// dir is the folder that it is evaluated for: the unit's, unless the file is only read.
	dir string
	// child is the file that includes it, or nil.
	child    *config
	includes []include
	locals   map[string]*eval.Value
}

type include struct {
	*config
	name         string
	merges, deep bool
}

func blocks(body *hclsyntax.Body, name string) []*hclsyntax.Block {
	return slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return b.Type != name })
}

// parse returns nil for a file that cannot be used, and records why unless it is missing.
func (r *reader) parse(name string) *module.File {
	r.Files = append(r.Files, name)
	file, err := module.ParseFile(r.env, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		r.Gaps = append(r.Gaps, model.Gap{Code: model.Unreadable, Reason: err.Error()})
	case file.Syntax != nil:
		r.fault(file.Syntax.ID, file.Syntax.At, file.Syntax.Fix, "%s", file.Syntax.Cause)
		r.Broken = true
	default:
		if !slices.Contains(r.Parsed, file) {
			r.Parsed = append(r.Parsed, file)
		}
		return file
	}
	return nil
}

func (r *reader) fault(id string, at source.Range, fix, cause string, args ...any) {
	if !slices.ContainsFunc(r.Faults, func(f model.Fault) bool { return f.At.Object.ID == id }) {
		r.Faults = append(r.Faults, model.Fault{At: model.Anchor(id, at), Tool: "terragrunt", Cause: fmt.Sprintf(cause, args...), Fix: fix})
	}
}

func (r *reader) open(name, dir string, child *config) *config {
	if r.configs++; r.configs > maxConfigs {
		r.Gaps = append(r.Gaps, model.Gap{Code: model.Limit, Reason: "its files read too many others, or each other"})
		return nil
	}
	file := r.parse(name)
	if file == nil {
		return nil
	}
	c := &config{reader: r, file: file, dir: dir, child: child, locals: map[string]*eval.Value{}}
	c.Scope = r.evaluator.In(&eval.Dialect{Name: c.name, Call: c.call})
	includes := blocks(file.Body, "include")
	for i := 0; child == nil && i < len(includes) && r.configs <= maxConfigs; i++ {
		c.include(includes[i])
	}
	return c
}

func (c *config) include(b *hclsyntax.Block) {
	label, written := strings.Join(b.Labels, ""), c.Attribute(b.Body.Attributes["path"])
	name, known := c.resolve(written, c.dir)
	if known && c.env.Tree.IsFile(name) {
		if parent := c.open(name, c.dir, c); parent != nil {
			strategy := c.Attribute(b.Body.Attributes["merge_strategy"]).Text()
			c.includes = append(c.includes, include{parent, label, strategy != "no_merge", strategy == "deep"})
			return
		}
	} else if written.Failed() || known && !c.env.GitIgnores(name) {
		c.fault("include/"+label, written.Origins()[0], "Correct the path, or restore the file.", "The file that `%s` includes does not exist.", c.file.Name)
		c.Files, c.Broken = append(c.Files, name), true
		return
	}
	c.Gaps, c.Partial = append(c.Gaps, model.Gap{Code: model.NeedsValue, Reason: "a file that `" + c.file.Name + "` includes is not known"}), true
}

// layers returns the files that make up a configuration, the one that wins last.
func (c *config) layers() []include {
	return append(slices.DeleteFunc(slices.Clone(c.includes), func(i include) bool { return !i.merges }), include{config: c})
}

// merged returns a map that each layer may set. Its own file wins over a later include, and that over an earlier one.
func (c *config) merged(of func(*config) *eval.Value) *eval.Value {
	layers := c.layers()
	v := eval.Merge(eval.Object(nil), of(c), false)
	for _, layer := range slices.Backward(layers[:len(layers)-1]) {
		v = eval.Merge(of(layer.config), v, layer.deep)
	}
	return v
}

func (c *config) ownInputs() *eval.Value { return c.Attribute(c.file.Body.Attributes["inputs"]) }

// section returns a block that may also be written as an attribute, or null.
func (c *config) section(name string) *eval.Value {
	if found := blocks(c.file.Body, name); len(found) > 0 {
		return c.Body(found[0].Body)
	}
	return c.Attribute(c.file.Body.Attributes[name])
}

func (c *config) local(name string) *eval.Value {
	v, started := c.locals[name]
	for _, b := range blocks(c.file.Body, "locals") {
		if a := b.Body.Attributes[name]; a != nil && !started {
			c.locals[name] = eval.Unknown("local." + name) // A cycle ends here.
			v = c.evaluator.Named(c.Attribute(a), name, "local."+name, module.Lines(a.SrcRange))
			c.locals[name] = v
		}
	}
	return v
}

// value is what read_terragrunt_config and an exposed include give. With a name, it has only that part.
func (c *config) value(only string) *eval.Value {
	fields := map[string]*eval.Value{}
	for name, part := range map[string]func() *eval.Value{
		"locals": func() *eval.Value {
			locals := map[string]*eval.Value{}
			for _, b := range blocks(c.file.Body, "locals") {
				for _, a := range module.Attributes(b.Body) {
					locals[a.Name] = c.local(a.Name)
				}
			}
			return eval.Object(locals)
		},
		"inputs":       func() *eval.Value { return c.merged((*config).ownInputs) },
		"remote_state": func() *eval.Value { return c.section("remote_state") },
		"terraform":    func() *eval.Value { return c.section("terraform") },
		"generate":     c.generators,
		"dependency":   c.dependencyValues,
	} {
		if only == "" || only == name {
			fields[name] = part()
		}
	}
	return eval.Object(fields)
}

func (c *config) name(root, next string) *eval.Value {
	switch root {
	case "local":
		if v := c.local(next); v != nil {
			return eval.Object(map[string]*eval.Value{next: v})
		}
		return eval.Failure()
	case "dependency":
		if c.child != nil {
			return c.child.dependencyValues()
		}
		return c.dependencyValues()
	case "include":
		for _, i := range c.includes {
			switch i.name {
			case "":
				return i.value(next)
			case next:
				return eval.Object(map[string]*eval.Value{next: i.exposed()})
			}
		}
	case "values":
		return c.values
	}
	return nil
}

func (c *config) exposed() *eval.Value {
	const key = "\x00" // No local has this name.
	if c.locals[key] == nil {
		c.locals[key] = eval.Unknown("include")
		c.locals[key] = c.value("")
	}
	return c.locals[key]
}

// generators returns the settings of each generate block, by its name.
func (c *config) generators() *eval.Value {
	named := map[string]*eval.Value{}
	for _, b := range blocks(c.file.Body, "generate") {
		named[strings.Join(b.Labels, "")] = c.Body(b.Body)
	}
	return eval.Merge(c.Attribute(c.file.Body.Attributes["generate"]), eval.Object(named), false)
}

// resolve returns the path in the repository that a value names.
func (r *reader) resolve(v *eval.Value, dir string) (string, bool) {
	name := path.Join(dir, v.Text())
	rest, rooted := strings.CutPrefix(v.Text(), eval.RepositoryRoot)
	if rooted {
		name = path.Join(".", strings.TrimPrefix(rest, "/"))
	}
	return name, v.Known() && (rooted || !path.IsAbs(v.Text())) && name != ".." && !strings.HasPrefix(name, "../")
}
