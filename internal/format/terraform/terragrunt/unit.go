package terragrunt

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/eval"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

// The names of Terragrunt's files.
const (
	UnitFile   = "terragrunt.hcl"
	StackFile  = "terragrunt.stack.hcl"
	valuesFile = "terragrunt.values.hcl"
)

// Unit is a module with what Terragrunt gives it. It is not safe for concurrent use.
type Unit struct {
	Dir string
	// At is its inputs, or else the start of its file.
	At     source.Range
	Source Source
	// Alternatives are the sources that an unknown condition may choose instead.
	Alternatives []Source
	Inputs       *eval.Value
	// VarFiles are passed with -var-file. MayGetMore is set when its arguments may set further variables.
	VarFiles   []string
	MayGetMore bool
	// Generated are the Terraform files that it writes. Partial is set when there may be more.
	Generated []module.Overlay
	Partial   bool
	// State is its remote_state, or null, and Settings all else that steers Terragrunt.
	State, Settings *eval.Value
	Dependencies    []Dependency

	// Files are all that it read, and Parsed those among them that are HCL. Verbatim ones are read as text.
	Files, Verbatim []string
	Parsed          []*module.File
	// Broken is set when Terragrunt cannot load it.
	Broken bool
	Faults []model.Fault
	Gaps   []model.Gap
}

// Source is where a unit's module comes from.
type Source struct {
	At source.Range
	// Dir is the module's folder when it is in this repository, and otherwise "". Name is set when it is given as an address.
	Dir, Name, Version string
	// Address is all of an address that is known. It can hold a credential.
	Address string
}

// Dependency is another unit that must be applied first.
type Dependency struct {
	// Name is "" for an entry of dependencies.
	Name, Dir string
	At        source.Range
	// Reads are the outputs that are certain to be read, and that no mock stands in for.
	Reads map[string]source.Range
}

type reader struct {
	*Unit
	evaluator *eval.Evaluator
	env       format.Env
	remotes   []string
	values    *eval.Value
	read      map[string]*eval.Value
	configs   int
}

func newReader(ctx context.Context, side *format.Side, dir string) *reader {
	return &reader{
		Unit: &Unit{Dir: dir, Inputs: eval.Object(nil), Settings: eval.Object(nil)}, env: side.Env, remotes: side.Run.Remotes, read: map[string]*eval.Value{},
		evaluator: eval.New(ctx, side.Env, &module.Node{Module: &module.Module{Dir: dir}}, eval.Inputs{}),
	}
}

// Read evaluates the unit in a folder, which may be one that a stack generates.
func Read(ctx context.Context, side *format.Side, dir string) *Unit {
	r, file := newReader(ctx, side, dir), path.Join(dir, UnitFile)
	if stack, rest, generated := strings.Cut("./"+dir, "/"+stackFolder+"/"); generated {
		file = r.fromStack(path.Clean(stack), rest)
	} else if given := path.Join(dir, valuesFile); side.Tree.IsFile(given) {
		if c := r.open(given, dir, nil); c != nil {
			r.values = c.Body(c.file.Body)
		}
	}
	if file != "" {
		if c := r.open(file, dir, nil); c != nil {
			c.describe()
		} else if !r.Broken {
			r.Gaps = append(r.Gaps, model.Gap{Code: model.Unreadable, Hides: model.Everything, Reason: "`" + file + "` cannot be read"})
		}
	}
	r.Verbatim = r.evaluator.Files()
	r.Files, r.Gaps = slices.Compact(slices.Sorted(slices.Values(append(r.Files, r.Verbatim...)))), append(r.Gaps, r.evaluator.Gaps()...)
	return r.Unit
}

func (c *config) describe() {
	if c.At = source.At(c.file.Name, 1); c.file.Body.Attributes["inputs"] != nil {
		c.At.Line = c.file.Body.Attributes["inputs"].SrcRange.Start.Line
	}
	if c.Inputs = c.merged((*config).ownInputs); c.Partial {
		c.Inputs = eval.Merge(eval.Unknown("include"), c.Inputs, false)
	}
	c.State, c.Source = c.merged(func(layer *config) *eval.Value { return layer.section("remote_state") }), Source{Dir: c.dir, At: c.At}
	for _, layer := range c.layers() {
		for _, b := range blocks(layer.file.Body, "terraform") {
			if a := b.Body.Attributes["source"]; a != nil {
				c.chooseSource(layer.choices(a.Expr), module.Lines(a.SrcRange))
			}
			for _, extra := range blocks(b.Body, "extra_arguments") {
				c.readArguments(layer.Body(extra.Body))
			}
		}
		layer.checkLocals()
	}
	c.readDependencies()
	c.Settings = eval.Merge(c.merged((*config).settings), eval.Object(map[string]*eval.Value{"generate": c.generate()}), false)
}

// settings leaves out what is compared in another way, and what only Terragrunt's own commands see.
func (c *config) settings() *eval.Value {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: c.file.Body.SrcRange}
	told := []string{"inputs", "locals", "include", "generate", "dependency", "dependencies", "catalog"}
	for name, a := range c.file.Body.Attributes {
		if !slices.Contains(told, name) {
			body.Attributes[name] = a
		}
	}
	for _, b := range c.file.Body.Blocks {
		if b.Type == "terraform" {
			body.Blocks = append(body.Blocks, b.Body.Blocks...)
		} else if !slices.Contains(told, b.Type) {
			body.Blocks = append(body.Blocks, b)
		}
	}
	return c.Body(body)
}

// checkLocals finds the uses of a local that its file does not declare.
func (c *config) checkLocals() {
	module.VisitCertain(c.file.Body, func(x *hclsyntax.ScopeTraversalExpr) {
		if names := module.Names(x.Traversal); len(names) > 1 && names[0] == "local" && c.local(names[1]) == nil {
			c.fault("undeclared/local."+names[1], module.Lines(x.SrcRange), "Declare it, or remove its uses.", "`local.%s` is used, but `%s` does not declare it.", names[1], c.file.Name)
		}
	})
}

// choices returns an expression's value, or each that an unknown condition chooses between.
func (c *config) choices(expr hclsyntax.Expression) []*eval.Value {
	v := c.Expression(expr)
	if v.Known() || c.configs > maxConfigs {
		return []*eval.Value{v}
	}
	switch x := expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return c.choices(x.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return c.choices(x.Expression)
	case *hclsyntax.ConditionalExpr:
		if !c.Expression(x.Condition).Known() {
			return append(c.choices(x.TrueResult), c.choices(x.FalseResult)...)
		}
	case *hclsyntax.ScopeTraversalExpr:
		names := module.Names(x.Traversal)
		for _, b := range blocks(c.file.Body, "locals") {
			if a := b.Body.Attributes[names[len(names)-1]]; a != nil && len(names) == 2 && names[0] == "local" {
				c.configs++
				return c.choices(a.Expr)
			}
		}
	}
	return []*eval.Value{v}
}

// chooseSource takes a folder of this repository where there is one among the choices.
func (r *reader) chooseSource(choices []*eval.Value, at source.Range) {
	r.Alternatives = nil
	for _, v := range choices {
		r.Alternatives = append(r.Alternatives, r.sourceOf(v, r.Dir, at))
	}
	i := max(0, slices.IndexFunc(r.Alternatives, func(s Source) bool { return s.Name == "" }))
	r.Source = r.Alternatives[i]
	r.Alternatives = slices.Delete(r.Alternatives, i, i+1)
}

var (
	isAddress = regexp.MustCompile(`^(\w+::|[\w+]+://|[\w.-]+@|[\w-]+(\.[\w-]+)+[/:]|\$\{)`)
	login     = regexp.MustCompile(`//[^/@]*@`)
)

func (r *reader) sourceOf(v *eval.Value, from string, at source.Range) Source {
	written := eval.WithoutDigests(fmt.Sprint(v.Shown()))
	name, query, _ := strings.Cut(written, "?")
	if dir, known := r.resolve(eval.Text(name), from); v.Known() && known && !isAddress.MatchString(name) {
		return Source{At: at, Dir: dir}
	}
	parameters, _ := url.ParseQuery(query) // What does not parse names no version.
	s := Source{At: at, Name: login.ReplaceAllString(name, "//"), Version: parameters.Get("ref") + parameters.Get("version")}
	if v.Known() {
		s.Address = v.Text()
	}
	scheme := strings.Index(name, "://") + len("://")
	if address, dir, _ := strings.Cut(name[min(scheme, len(name)):], "//"); v.Known() && isOwn(name[:min(scheme, len(name))]+address, r.remotes) {
		s.Dir = path.Clean("./" + dir)
	}
	return s
}

func (c *config) readArguments(extra *eval.Value) {
	files := slices.Concat(extra.Get("required_var_files").Items(), extra.Get("optional_var_files").Items())
	for _, argument := range extra.Get("arguments").Items() {
		if name, ok := strings.CutPrefix(argument.Text(), "-var-file="); ok && argument.Known() {
			files = append(files, eval.Text(name))
		} else if strings.HasPrefix(argument.Text(), "-var") || !argument.Known() {
			c.MayGetMore = true
		}
	}
	for _, v := range files {
		if name, known := c.resolve(v, c.dir); known && c.env.Tree.IsFile(name) {
			c.VarFiles = append(c.VarFiles, name)
		} else if !known || c.env.GitIgnores(name) {
			c.MayGetMore = true
		}
	}
	c.Files = append(c.Files, c.VarFiles...)
	c.MayGetMore = c.MayGetMore || strings.Contains(fmt.Sprint(extra.Get("env_vars").Plain()), "TF_") || strings.Contains(fmt.Sprint(extra.Plain()), model.UnknownText)
}

// generate turns the generate blocks into files of the module, and returns those that it cannot.
func (c *config) generate() *eval.Value {
	all, rest := c.merged((*config).generators), map[string]*eval.Value{}
	names, closed := all.Keys()
	c.Partial = c.Partial || !closed
	for _, name := range names {
		g := all.Get(name)
		target := g.Get("path")
		if g.Get("disable").Text() == "true" {
			continue
		} else if target.Known() && !module.IsSourceFile(target.Text()) || c.Source.Dir == "" {
			rest[name], c.MayGetMore = g, c.MayGetMore || module.IsValuesFile(target.Text())
			continue
		}
		file, whole := c.generated(g.Get("contents"))
		if !whole || !target.Known() {
			rest[name], c.Partial = g, true
		}
		if file != nil {
			c.Generated = append(c.Generated, module.Overlay{File: file, As: target.Text(), Yields: g.Get("if_exists").Text() == "skip"})
		}
	}
	return eval.Object(rest)
}

// generated parses a text under the name and lines of the file that it is written in. An unknown value becomes a
// reference to nothing, and an unknown run of lines is left out.
func (c *config) generated(contents *eval.Value) (file *module.File, whole bool) {
	text, whole := bytes.Repeat([]byte("\n"), max(contents.Start().Line-1, 0)), true
	for piece, known := range contents.Pieces() {
		switch line := text[bytes.LastIndexByte(text, '\n')+1:]; {
		case known:
			text = append(text, piece...)
		case len(bytes.TrimSpace(line)) == 0:
			whole = false
		case bytes.Count(line, []byte(`"`))%2 == 1:
			text = append(text, "${"+standIn(piece)+"}"...)
		default:
			text = append(text, standIn(piece)...)
		}
	}
	if file = module.ParseText(c.env, contents.Start().File, text); file == nil || file.Syntax != nil && !contents.Known() {
		return nil, false
	}
	return file, whole
}

func standIn(symbol string) string {
	return module.StandInRoot + "._" + strings.Join(strings.FieldsFunc(symbol, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
}
