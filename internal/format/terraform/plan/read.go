// Package plan reads the output of `terraform show -json`, takes the secrets out of it, and works out what changes.
package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/tidwall/gjson"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/yamldoc"
)

const (
	// MaxSize is the size of the largest input that is read.
	MaxSize = 512 << 20
	// MaxDepth is the deepest nesting that is accepted.
	MaxDepth = yamldoc.MaxDepth
	// MaxDocuments is the number of plans that one input may hold.
	MaxDocuments = 2000
)

const howTo = "Run `terraform plan -out=tfplan`, then pass the output of `terraform show -json tfplan`"

// Each error continues a sentence that starts with the input's name, and none quotes the input.
var (
	errEmpty     = errors.New("is empty. Check that the command that wrote it succeeded. " + howTo)
	errBinary    = errors.New("is a binary plan, which only Terraform can read. Pass the output of `terraform show -json` (or `tofu show -json`) on that file")
	errGzip      = errors.New("is compressed. Unpack it first, as in `gunzip -c FILE | planreview lint -`")
	errState     = errors.New("is a state, not a plan: `terraform show -json` prints the state unless it is given a plan file. " + howTo)
	errText      = errors.New("is the text of a plan, not its JSON. " + howTo)
	errCutOff    = errors.New("is cut off: its JSON does not end. Write it again with `terraform show -json tfplan`, and check that nothing truncates it")
	errNotPlan   = errors.New("is not a Terraform plan. " + howTo)
	errTooLarge  = fmt.Errorf("is larger than the limit of %d MB. Split the root, or plan it in parts with `-target`", MaxSize>>20)
	errTooDeep   = fmt.Errorf("is nested deeper than the limit of %d levels. Check that it is the output of `terraform show -json`", MaxDepth)
	errTooMany   = fmt.Errorf("holds more than %d plans. Split it", MaxDocuments)
	errMalformed = errors.New("is not valid JSON. Write it again with `terraform show -json tfplan`, and keep stderr out of the file")
)

// ErrEvents is the error for the event stream of a plan that did not fail. That of one which did is read for its errors.
var ErrEvents = errors.New("is the event stream of `terraform plan -json`, which has no values. " + howTo)

// Read returns the plans in an input, of which there is at least one.
// Its error continues a sentence that starts with the input's name.
func Read(input io.Reader) ([]*Document, error) {
	text, err := readText(input)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(text) == "":
		return nil, errEmpty
	case strings.HasPrefix(text, zipMagic):
		return nil, errBinary
	case strings.HasPrefix(text, "\x1f\x8b"):
		return nil, errGzip
	default:
		return documents(text)
	}
}

const zipMagic = "PK\x03\x04"

// readText keeps one copy of the input, of which every later string is a slice.
func readText(input io.Reader) (string, error) {
	var b strings.Builder
	if file, ok := input.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > MaxSize {
				return "", errTooLarge
			}
			b.Grow(int(info.Size()))
		}
	}
	if _, err := io.Copy(&b, io.LimitReader(input, MaxSize+1)); err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	text := b.String()
	if len(text) > MaxSize {
		return "", errTooLarge
	}
	// JSON does not mind CRLF, so only other encodings cost a copy.
	if start := []byte(text[:min(len(text), 4)]); string(source.Decode(start)) != string(start) {
		text = string(source.Decode([]byte(text)))
	}
	return text, nil
}

var (
	planText = regexp.MustCompile(`(Terraform|OpenTofu) (will perform the following|used the selected providers)|` +
		`Your infrastructure matches the configuration|Plan:.{0,40}\d+ to add, |Changes to Outputs:`)
	planKey   = regexp.MustCompile(`"(planned_values|resource_changes|provider_config|applyable)"\s*:`)
	familyKey = regexp.MustCompile(`"(format_version|terraform_version|@module|encryption_version)"\s*:`)
	// Terragrunt puts the unit's folder in brackets before each line that it passes on.
	unitLabel = regexp.MustCompile(`\[([\w./-]+)\][^\[]*$`)
)

// Is reports whether a file that starts with the given bytes is a plan.
func Is(start []byte) bool { return planKey.Match(source.Decode(start)) }

// Resembles is Is, and also true for what people mistake for a plan, so that Read can tell them what to do.
func Resembles(start []byte) bool {
	text := source.Decode(start)
	return planKey.Match(text) || familyKey.Match(text) || planText.Match(text) || strings.HasPrefix(string(start), zipMagic)
}

// documents finds the plans among the lines that wrappers print around them.
func documents(text string) ([]*Document, error) {
	var found []*Document
	var refusal error
	var diagnostics []diagnostic
	for rest := text; rest != ""; {
		line, next, _ := strings.Cut(rest, "\n")
		start := jsonStart(line, rest)
		if start < 0 {
			rest = next
			continue
		}
		length, err := valueLength(rest[start:])
		raw := rest[start : start+length]
		var d *Document
		if err == nil {
			d, err = parse(raw)
		}
		switch {
		case err == nil && len(found) == MaxDocuments:
			return nil, errTooMany
		case err == nil:
			if match := unitLabel.FindStringSubmatch(line[:start]); match != nil && match[1] != "command" {
				d.Label = match[1]
			}
			found = append(found, d)
		case errors.Is(err, ErrEvents):
			if d, failed := errorIn(raw); failed {
				diagnostics = append(diagnostics, d)
			}
			refusal = err
		case strings.Contains(raw, `"format_version"`) || strings.Contains(raw, `"resource_changes"`) || errors.Is(err, errCutOff) && len(found) > 0:
			return nil, err // Passing over a damaged plan would read as if it changed nothing.
		case refusal == nil:
			refusal = err
		}
		rest = rest[start+length:]
	}
	switch {
	case len(found) > 0:
		return found, nil
	case len(diagnostics) > 0:
		d, err := failedPlan(diagnostics)
		return []*Document{d}, err
	case !errors.Is(refusal, ErrEvents) && planText.MatchString(text[:min(len(text), 1<<20)]):
		return nil, errText
	case refusal != nil:
		return nil, refusal
	default:
		return nil, errNotPlan
	}
}

// jsonStart returns where an object starts in the first line of rest, or -1.
func jsonStart(line, rest string) int {
	trimmed := strings.TrimLeft(line, " \t\r\ufeff")
	start := len(line) - len(trimmed)
	switch {
	case strings.HasPrefix(trimmed, "::"):
		return -1 // The setup-terraform wrapper repeats the whole plan in workflow commands.
	case strings.HasPrefix(trimmed, "{"):
		if inside := strings.TrimLeft(rest[start+1:], " \t\r\n"); inside == "" || inside[0] == '"' || inside[0] == '}' {
			return start
		}
	}
	return strings.Index(line, `{"format_version"`)
}

// parse checks that one JSON object is a plan, and finds its parts.
func parse(raw string) (*Document, error) {
	// Each pass over a large plan takes a while, and gjson reads damaged text without harm.
	valid := make(chan bool, 1)
	go func() { valid <- gjson.Valid(raw) }()
	d, err := findParts(raw)
	if !<-valid {
		return nil, errMalformed
	}
	return d, err
}

func findParts(raw string) (*Document, error) {
	d := &Document{raw: raw, sections: gjson.Parse(raw).Map()}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return d.sections[name].Exists() })
	}
	switch {
	case has("planned_values", "resource_changes"), has("format_version") && has("errored"):
	case has("@level", "@message"):
		return nil, ErrEvents
	case has("encrypted_data"):
		return nil, errBinary
	case has("lineage"), has("format_version") && (has("values") || len(d.sections) == 1):
		return nil, errState
	default:
		return nil, errNotPlan
	}
	if (&tfjson.Plan{FormatVersion: d.sections["format_version"].String()}).Validate() != nil {
		return nil, fmt.Errorf("has no `format_version` that planreview knows (%s). Upgrade planreview, or write it again with `terraform show -json tfplan`",
			tfjson.PlanFormatVersionConstraints)
	}
	d.Label = d.sections[annexKey].Get("label").Str
	d.states = sync.OnceValue(d.coveredInStates)
	go d.states()
	return d, d.index()
}

func valueLength(text string) (int, error) {
	switch length, tooDeep, whole := diff.Measure(text); {
	case tooDeep:
		return length, errTooDeep
	case !whole:
		return length, errCutOff
	default:
		return length, nil
	}
}
