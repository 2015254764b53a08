package terragrunt

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
)

// stackFolder is where Terragrunt puts the units of a stack.
const stackFolder = ".terragrunt-stack"

// wholeStack is the path of the unit that stands for a stack whose own are not known.
const wholeStack = "*"

// maxMembers bounds the units of one stack, each of which reads the whole file.
const maxMembers = 500

// StackOf returns the file of the stack that generates a folder, or "".
func StackOf(dir string) string {
	if stack, _, generated := strings.Cut("./"+dir, "/"+stackFolder+"/"); generated {
		return path.Join(stack, StackFile)
	}
	return ""
}

func (c *config) members() map[string]*hclsyntax.Block {
	members, all := map[string]*hclsyntax.Block{}, append(blocks(c.file.Body, "unit"), blocks(c.file.Body, "stack")...)
	if len(all) > maxMembers {
		c.Gaps = append(c.Gaps, model.Gap{Code: model.Limit, Hides: model.Everything, Reason: fmt.Sprintf("the stack has more than %d units", maxMembers)})
		return map[string]*hclsyntax.Block{wholeStack: nil}
	}
	for _, b := range all {
		name := c.Attribute(b.Body.Attributes["path"])
		if members[strings.Trim(path.Clean("/"+name.Text()), "/")] = b; !name.Known() {
			return map[string]*hclsyntax.Block{wholeStack: nil}
		}
	}
	return members
}

// StackUnits returns the folders that a stack's file generates.
func StackUnits(ctx context.Context, side *format.Side, file string) []string {
	dir, members := path.Dir(file), map[string]*hclsyntax.Block{wholeStack: nil}
	if c := newReader(ctx, side, dir).open(file, dir, nil); c != nil {
		members = c.members()
	}
	var dirs []string
	for name := range members {
		dirs = append(dirs, path.Join(dir, stackFolder, name))
	}
	return dirs
}

// fromStack takes a unit's values from its stack, and returns the file that it is copied from, if that is here.
func (r *reader) fromStack(dir, name string) string {
	c := r.open(path.Join(dir, StackFile), dir, nil)
	var b *hclsyntax.Block
	if c != nil {
		b = c.members()[name]
	}
	if b == nil || b.Body.Attributes["source"] == nil {
		if !r.Broken && !slices.ContainsFunc(r.Gaps, func(g model.Gap) bool { return g.Hides == model.Everything }) {
			r.Gaps = append(r.Gaps, model.Gap{Code: model.NeedsValue, Hides: model.Everything, Reason: "it is not known which units the stack has"})
		}
		return ""
	}
	written := b.Body.Attributes["source"]
	s := r.sourceOf(c.Attribute(written), dir, module.Lines(written.SrcRange))
	r.values, r.At = c.Attribute(b.Body.Attributes["values"]), s.At
	switch file := path.Join(s.Dir, UnitFile); {
	case s.Name != "" || b.Type == "stack":
		// It is one row, like any module that is not read.
		r.Source, r.Inputs = Source{At: s.At, Name: cmp.Or(s.Name, s.Dir), Version: s.Version}, eval.Merge(r.Inputs, r.values, false)
	case r.env.Tree.IsFile(file):
		return file
	default:
		r.fault("source", s.At, "Correct the path, or restore the folder.", "The source `%s` holds no `%s`.", s.Dir, UnitFile)
		r.Broken = true
	}
	return ""
}
