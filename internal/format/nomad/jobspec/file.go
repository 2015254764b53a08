package jobspec

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
)

var (
	jobHeader  = regexp.MustCompile(`(?m)^[ \t]*job[ \t]+(?:["\[{$]|[\w-]+[ \t]*\{)`)
	jobContent = regexp.MustCompile(`\b(?:group|task)"?[ \t]+\S.*\{`)
	jsonJob    = regexp.MustCompile(`^\s*\{(?s:\s*"Job"\s*:\s*\{.*"TaskGroups"\s*:|.*"job"\s*:.*"task"\s*:.*"driver"\s*:)`)
	// A page or a program that only quotes a job starts with something else.
	jobOpening = regexp.MustCompile(`^(?s:\s|#[^\n]*|//[^\n]*|/\*.*?\*/)*(?:(?:job|variable)[ \t]|(?:variables|locals)\s*\{|\{[{%#]|[%$]\{|\[\[)`)
)

// LooksLikeJob reports whether a file is a jobspec, or a template of one. One that is named as a job may be badly broken.
func LooksLikeJob(name string, text []byte) bool {
	if path.Ext(name) == ".json" {
		return jsonJob.Match(text)
	}
	named := strings.HasSuffix(name, ".nomad") || strings.HasSuffix(name, ".nomad.hcl")
	return bytes.Contains(text, []byte("job")) && (named || jobOpening.Match(text) && jobContent.Match(text)) && jobHeader.Match(text)
}

var (
	// Levant and Nomad Pack put Go's template actions between double square brackets.
	packAction  = regexp.MustCompile(`\[\[-?\s*(?:[.$(]|(?:var|meta|env|or|consulKey\w*|fileContents|template|if|else|range|with|end|define)\b).*?\]\]`)
	packControl = regexp.MustCompile(`\[\[-?\s*(?:if|range|with)\b`)
	// Here the brackets are for Nomad's own templates.
	ownBrackets = regexp.MustCompile(`left_delimiter\s*=\s*"\[\[`)
	// Terraform and envsubst put values where HCL allows no interpolation.
	foreignSyntax = regexp.MustCompile(`(?m)^[^"#/\n]*(?:%\{|\$\{?[A-Za-z_]|\{\{|\{%|<%)`)
)

// Load reads a target that is a jobspec as it stands.
func Load(env format.Env, target *model.Target) {
	target.Files = []string{target.Path}
	data, err := env.Tree.Text(target.Path)
	if err != nil {
		format.Record(target, target.Path, err)
		target.Abandon()
		return
	}
	text := string(data)
	if path.Ext(target.Path) == ".json" {
		target.Skip(model.Unsupported, model.Everything, "it is a Nomad job in JSON, which is not read")
		return
	}
	if packControl.MatchString(text) && !ownBrackets.MatchString(text) {
		target.Skip(model.Unrendered, model.Everything, "it is a Levant or Nomad Pack template with conditions or loops, which is not rendered")
		return
	}
	if isTemplate(target.Path, text) {
		target.Skip(model.Unrendered, model.Everything, "it is a template of a Nomad job, and nothing that renders it was found")
		return
	}
	if !add(env, target, []format.Rendered{{Pieces: packPieces(target.Path, text)}}, nil, true) {
		target.Abandon()
	}
}

// Contend adds the clashes between a target's static ports and those of other job files, which neighbours lists.
func Contend(env format.Env, target *model.Target, neighbours func() []string) {
	var numbers []string
	everywhere := false
	for _, g := range target.NomadGroups {
		for _, p := range g.Ports {
			if p.Static.Number != 0 && g.Pool != "" {
				numbers, everywhere = append(numbers, strconv.Itoa(p.Static.Number)), everywhere || g.Everywhere || g.Node != ""
			}
		}
	}
	if len(numbers) == 0 {
		return
	}
	for _, name := range neighbours() {
		text, _ := env.Tree.Text(name)
		if !slices.ContainsFunc(numbers, func(n string) bool { return bytes.Contains(text, []byte(n)) }) || !everywhere && !bytes.Contains(text, []byte(`"system"`)) {
			continue
		}
		other := &model.Target{Unit: model.Unit{Path: name}}
		Load(env, other)
		for _, g := range target.NomadGroups {
			// A job of the same name is another version of this one.
			rivals := slices.DeleteFunc(slices.Clone(other.NomadGroups), func(rival *model.NomadGroup) bool { return rival.Job == g.Job })
			g.Clashes = append(g.Clashes, slices.DeleteFunc(clashes(g, rivals), func(c model.PortClash) bool { return c.OtherGroup == nil })...)
		}
	}
}

// isTemplate reports whether a jobspec fails to parse because another tool is meant to fill it in first.
func isTemplate(name, text string) bool {
	if !foreignSyntax.MatchString(text) || tooDeep(text) {
		return false
	}
	d := newDocument(packPieces(name, text))
	_, problem := d.parse()
	return problem != nil && (foreignSyntax.MatchString(d.slice(d.errorLine(problem))) ||
		slices.Contains([]string{".tpl", ".tftpl", ".tmpl", ".template", ".erb"}, path.Ext(name)))
}

func packPieces(name, text string) []format.Piece {
	if ownBrackets.MatchString(text) {
		return []format.Piece{{Text: text, Template: source.At(name, 1)}}
	}
	var pieces []format.Piece
	done, line := 0, 1
	for _, match := range packAction.FindAllStringIndex(text, -1) {
		literal := format.Piece{Text: text[done:match[0]], Template: source.At(name, line)}
		done, line = match[1], line+strings.Count(literal.Text, "\n")
		pieces = append(pieces, literal, format.Piece{Text: model.UnknownText, Template: source.At(name, line), Substituted: true})
	}
	return append(pieces, format.Piece{Text: text[done:], Template: source.At(name, line)})
}

// InEnvironment reads one more rendering of a target's job, and names its workloads after the environment that it is for.
// Each is read apart from the others, with which it never shares a node.
func InEnvironment(env format.Env, target *model.Target, name string, variants []format.Rendered) (whole bool) {
	own := &model.Target{}
	whole = add(env, own, variants, nil, true)
	for _, w := range own.Workloads {
		w.Environment = name
	}
	target.Workloads, target.NomadGroups = append(target.Workloads, own.Workloads...), append(target.NomadGroups, own.NomadGroups...)
	m := newMerger(target)
	for _, c := range target.Credentials {
		m.repeats("credential", c.At)
	}
	m.merge(&model.Facts{Faults: own.Faults, Credentials: own.Credentials, Excerpts: own.Excerpts}, "")
	for _, job := range own.Jobs {
		job.ID, job.Environment = name+"/"+job.ID, name
		target.Jobs = append(target.Jobs, job)
	}
	for _, gap := range own.Gaps {
		target.Miss(gap)
	}
	return whole
}
