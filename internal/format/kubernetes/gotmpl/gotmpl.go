// Package gotmpl renders the Go templates of ApplicationSets and helmfiles in a worker. It runs no program, and knows no secret.
package gotmpl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/kubernetes/helm"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/worker"
)

// Renderer is the name under which Render must be registered with the worker.
const Renderer = "gotmpl"

const (
	// maxOutput bounds the bytes that one run hands back, and tooLong is the failure of one that has more.
	maxOutput = 16 << 20
	tooLong   = "too long"
)

// Job is some templates, with the data that they all get.
type Job struct {
	Texts []string
	Data  map[string]any
	// Dir is the folder that readFile starts from. Without one, no file is read.
	Dir string
	// Open is set when the data is only a part. An action that needs more then stays as it is written.
	Open bool
}

// Run returns the output of each text of each job, which is nil for one that fails. It records the files that are read.
func Run(ctx context.Context, env format.Env, target *model.Target, jobs ...Job) ([][]*string, error) {
	outputs := make([][]*string, len(jobs))
	for i, job := range jobs {
		outputs[i] = make([]*string, len(job.Texts))
	}
	// What has run into a limit once would do so for each Application or release.
	if slices.ContainsFunc(target.Gaps, func(g model.Gap) bool { return g.Code == model.Limit && g.ID == Renderer }) {
		return outputs, nil
	}
	input, err := json.Marshal(jobs)
	if err != nil {
		return nil, errors.New("the data of a template is not JSON")
	}
	result, err := env.Render(ctx, worker.Job{Renderer: Renderer, Input: input}, func(name string) worker.File {
		data, err := env.Tree.ReadFile(name)
		target.Files = append(target.Files, name)
		return worker.File{Path: name, Exists: err == nil, Data: source.Decode(data)}
	})
	if result.Failure == tooLong {
		err = &worker.StoppedError{Reason: fmt.Sprintf("it writes more than %d MB", maxOutput>>20)}
	}
	if stopped, ok := errors.AsType[*worker.StoppedError](err); ok {
		target.Miss(model.Gap{Code: model.Limit, ID: Renderer, Hides: model.AnyObject, Reason: "a template is not rendered: " + stopped.Reason})
	} else if err != nil {
		return outputs, err
	} else if json.Unmarshal(result.Output, &outputs) != nil {
		return outputs, errors.New("a worker sent an unreadable answer")
	}
	return outputs, nil
}

// Render is Run's other end. It is not safe outside a worker, because a template can loop or allocate without end.
func Render(input []byte, files worker.Files) worker.Result {
	var jobs []Job
	if err := json.Unmarshal(input, &jobs); err != nil {
		return worker.Result{Failure: err.Error()}
	}
	outputs, size := make([][]*string, len(jobs)), 0
	for i, job := range jobs {
		base := template.New("").Funcs(functions(job.Dir, files))
		for _, text := range job.Texts {
			output, err := execute(base, text, job.Data, job.Open)
			if size += len(output); size > maxOutput {
				return worker.Result{Failure: tooLong}
			} else if err == nil {
				outputs[i] = append(outputs[i], &output)
			} else {
				outputs[i] = append(outputs[i], nil)
			}
		}
	}
	output, _ := json.Marshal(outputs) // Texts always marshal.
	return worker.Result{Output: output}
}

var (
	fieldChain = regexp.MustCompile(`(?:^|[\s({$])((?:\.\w+)+)|index \. "([^"]+)"`)
	notInName  = regexp.MustCompile(`[^a-z0-9.-]`)
)

func execute(base *template.Template, text string, data any, open bool) (string, error) {
	t, err := base.New("text").Parse(text)
	if err != nil || t.Tree == nil {
		return "", err
	}
	for i := 0; open && i < len(t.Root.Nodes); i++ {
		if n := t.Root.Nodes[i]; n.Type() != parse.NodeText && slices.ContainsFunc(fieldChain.FindAllStringSubmatch(n.String(), -1), func(match []string) bool {
			value := model.Node{Value: data}.Get(strings.Split(strings.TrimPrefix(match[1], ".")+match[2], ".")...)
			return !value.Exists() || model.IsUnknown(value.Text())
		}) {
			t.Root.Nodes[i] = &parse.TextNode{NodeType: parse.NodeText, Text: []byte(n.String())}
		}
	}
	var b strings.Builder
	err = t.Execute(&b, data)
	return strings.ReplaceAll(b.String(), "<no value>", model.UnknownText), err
}

func functions(dir string, files worker.Files) template.FuncMap {
	all := sprig.TxtFuncMap()
	read := func(name string) worker.File {
		if dir == "" {
			return worker.File{}
		}
		return files(path.Join(dir, name))
	}
	decode := func(text string) (value any, err error) {
		err = yaml.Unmarshal([]byte(text), &value)
		return value, err
	}
	normalize := func(name string) string {
		return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
	}
	maps.Copy(all, helm.SteadyFunctions())
	maps.Copy(all, template.FuncMap{
		"fromYaml": decode, "fromYamlArray": decode, "normalize": normalize, "get": get,
		"getOrNil": func(name string, from any) any { return get(name, nil, from) },
		"required": func(_ string, value any) any { return value },
		"isFile":   func(name string) bool { return read(name).Exists },
		"tpl": func(text string, data any) (string, error) {
			return execute(template.New("").Funcs(all), text, data, false)
		},
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return string(text), err
		},
		"readFile": func(name string) (string, error) {
			if file := read(name); file.Exists {
				return string(file.Data), nil
			}
			return "", errors.New("no such file")
		},
	})
	for _, name := range []string{"env", "expandenv", "requiredEnv", "getHostByName", "exec", "envExec", "fetchSecretValue", "expandSecretRefs", "slugify"} {
		all[name] = func(...any) string { return model.UnknownText }
	}
	return all
}

// get is helmfile's, which takes a dotted name, perhaps a default, and a map. It is also sprig's, which takes a map and a key.
func get(args ...any) any {
	if len(args) < 2 {
		return nil
	}
	name, isHelmfile := args[0].(string)
	if !isHelmfile {
		return model.Node{Value: args[0]}.Get(model.Node{Value: args[1]}.Text()).Value
	}
	found := model.Node{Value: args[len(args)-1]}.Get(strings.Split(name, ".")...)
	if !found.Exists() && len(args) == 3 {
		return args[1]
	}
	return found.Value
}
