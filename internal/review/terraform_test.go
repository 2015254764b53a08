package review

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/planreview/planreview/internal/format/all"
	"github.com/planreview/planreview/internal/policy"
	"github.com/planreview/planreview/internal/report"
	"github.com/planreview/planreview/internal/testrepo"
	"github.com/planreview/planreview/internal/tree"
)

// replaced makes one replacement in the only file that holds its text.
func replaced(t *testing.T, files policy.Files, edit string) policy.Files {
	t.Helper()
	old, replacement, _ := strings.Cut(strings.ReplaceAll(edit, `\n`, "\n"), " => ")
	changed := policy.Files{}
	for name, text := range files {
		if strings.Contains(string(text), old) {
			changed[name] = []byte(strings.ReplaceAll(string(text), old, strings.TrimPrefix(replacement, "nothing")))
		}
	}
	if len(changed) != 1 {
		t.Fatalf("%q is in %d files", old, len(changed))
	}
	return files.With(changed)
}

// TestTerraformChanges makes small changes to the trees in testdata/terraform. The header of each lists them, a
// paragraph each: a name, the edits, and then every alarm and image row as "> RULE at TEXT OF ITS LINE | TEXT OF ITS MESSAGE".
func TestTerraformChanges(t *testing.T) {
	entries, err := os.ReadDir("testdata/terraform")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		archive, err := txtar.ParseFile("testdata/terraform/" + entry.Name())
		if err != nil {
			t.Fatal(err)
		}
		base := policy.Files{}
		for _, file := range archive.Files {
			base[file.Name] = file.Data
		}
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			t.Run(lines[0], func(t *testing.T) {
				t.Parallel()
				head, wants := base, []string{}
				for _, line := range lines[1:] {
					if want, ok := strings.CutPrefix(line, "> "); ok {
						wants = append(wants, want)
					} else {
						head = replaced(t, head, line)
					}
				}
				got := alarms(reviewFiles(t, base, head, Options{}), head)
				if !slices.EqualFunc(got, wants, meets) {
					t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(wants, "\n"))
				}
				if all := alarms(reviewFiles(t, base, head, Options{Everything: true}), head); !slices.Equal(all, got) {
					t.Errorf("loading everything gives\n%s", strings.Join(all, "\n"))
				}
			})
		}
	}
}

func TestTerraformEncodings(t *testing.T) {
	const mark, variable = "\xef\xbb\xbf", "variable \"a\" { default = 1 }\n"
	wide := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	base := policy.Files{"live/main.tf": []byte("output \"a\" { value = var.a }\n"), "live/a.tf": []byte(variable)}
	for _, c := range []struct{ file, text, want string }{
		{"live/a.tf", mark + variable, ""},
		{"live/a.tf", wide(variable), "UTF-16"},
		{"live/terraform.tfvars", wide("a = 2\n"), "UTF-16"},
		{"live/b.tf.json", mark + "{}", "byte order mark"},
	} {
		head := base.With(policy.Files{c.file: []byte(c.text)})
		got := alarms(reviewFiles(t, base, head, Options{}), head)
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%s gives %q, want only %q", c.file, got, c.want)
		}
	}
}

func alarms(out *report.Report, head policy.Files) []string {
	var lines []string
	for _, f := range out.Findings {
		if text := strings.Split(string(head[f.File]), "\n"); f.Severity != report.Note {
			lines = append(lines, fmt.Sprintf("%s at %s | %s: %s", f.Rule, strings.TrimSpace(text[min(f.Line, len(text))-1]), f.Severity, f.Message))
		}
	}
	for _, image := range out.Images {
		lines = append(lines, fmt.Sprintf("image at %s (%s) | %s", image.Workload, image.Environment, cmp.Or(image.To, "removed")))
	}
	return lines
}

func meets(got, want string) bool {
	place, message, _ := strings.Cut(got, " | ")
	wantPlace, wantMessage, _ := strings.Cut(want, " | ")
	rule, line, _ := strings.Cut(wantPlace, " at ")
	return strings.HasPrefix(place, rule+" at ") && strings.Contains(place, line) && strings.Contains(message, wantMessage)
}

// One moved block serves every call of a module, and matching must not take time by the cube of their blocks.
func TestTerraformRenamesInManyCalls(t *testing.T) {
	var calls, old, renamed strings.Builder
	for i := range 150 {
		fmt.Fprintf(&calls, "module \"m%d\" {\n source = \"./part\"\n label = \"l%[1]d\"\n}\n", i)
	}
	for i := range 8 {
		const queue = "resource \"aws_sqs_queue\" \"%s%d\" { name = \"${var.label}-%[2]d\" }\n"
		fmt.Fprintf(&old, queue, "old", i)
		fmt.Fprintf(&renamed, queue, "next", i)
	}
	base := policy.Files{"live/main.tf": []byte(calls.String()), "live/part/v.tf": []byte("variable \"label\" {}\n"), "live/part/main.tf": []byte(old.String())}
	head := base.With(policy.Files{"live/part/main.tf": []byte(renamed.String())})
	if got := alarms(reviewFiles(t, base, head, Options{}), head); len(got) != 1 || !strings.Contains(got[0], "8 addresses change") {
		t.Errorf("got %q, want one finding for the module's 8 blocks", got)
	}
}

func TestRootsThatLinkToOneFileOfVariablesShareItsValues(t *testing.T) {
	t.Parallel()
	const inputs = "variable \"stage\" {}\nvariable \"sizes\" {\n  type = object({ web = number%s })\n}\n"
	r := testrepo.New(t)
	for _, root := range []string{"dns", "web"} {
		r.Write("live/"+root+"/main.tf", "terraform {\n  backend \"local\" {}\n}\nresource \"terraform_data\" \"a\" {\n  input = [var.stage, var.sizes]\n}\n")
		if err := os.Symlink("../inputs.tf", r.Path("live/"+root+"/inputs.tf")); err != nil {
			t.Fatal(err)
		}
	}
	r.Write("live/inputs.tf", fmt.Sprintf(inputs, ""))
	for _, stage := range []string{"dev", "prod"} {
		r.Write("live/values/"+stage+".tfvars", "stage = \""+stage+"\"\nsizes = { web = 1 }\n")
	}
	r.Commit()
	r.Write("live/inputs.tf", fmt.Sprintf(inputs, ", mail = number"))
	r.Edit("live/values/dev.tfvars", "web = 1", "web = 1, mail = 2")
	told := func() (places []string) {
		repo, err := tree.Open(t.Context(), r.Dir)
		if err != nil {
			t.Fatal(err)
		}
		defer repo.Close()
		out, err := Git(t.Context(), repo, Revisions{Base: "HEAD"}, Options{Formats: all.Formats})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range out.Findings {
			places = append(places, fmt.Sprint(f.Severity, " ", f.File, " ", f.Targets))
		}
		return places
	}
	if got, want := told(), []string{"error live/inputs.tf [live/dns live/web]"}; !slices.Equal(got, want) {
		t.Errorf("a file that is left behind gives %q, want %q", got, want)
	}
	r.Edit("live/values/prod.tfvars", "web = 1", "web = 1, mail = 2")
	if got, want := told(), []string{"note live/inputs.tf [live/dns live/web]"}; !slices.Equal(got, want) {
		t.Errorf("a whole change gives %q, want %q", got, want)
	}
}
