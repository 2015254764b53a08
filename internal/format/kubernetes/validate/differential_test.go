//go:build integration

package validate

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/testcluster"
	"github.com/planreview/planreview/internal/yamldoc"
)

var (
	mutants = flag.Int("mutants", 400, "how many mutants the API server is asked about")
	seed    = flag.Uint64("seed", 1, "the seed of the mutants")
)

type server struct {
	t      *testing.T
	url    string
	client *http.Client
}

func startServer(t *testing.T) server {
	t.Helper()
	cluster := testcluster.Start(t)
	client, err := rest.HTTPClientFor(cluster.Config(testcluster.AdminToken))
	if err != nil {
		t.Fatal(err)
	}
	return server{t, cluster.URL, client}
}

// send sends a text to the collection of an object, and reports whether the server refuses it.
func (s server) send(method string, o *model.Object, suffix, contentType, text string) (refused bool, answer string) {
	s.t.Helper()
	group := "/apis/"
	if o.Group() == "" {
		group = "/api/"
	}
	resource := strings.NewReplacer("sss", "sses", "ys", "ies").Replace(strings.ToLower(o.Kind) + "s")
	if manifest.LacksNamespace(o) {
		resource = "namespaces/default/" + resource
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+group+o.APIVersion+"/"+resource+suffix, strings.NewReader(text))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var status struct{ Message string }
	_ = json.NewDecoder(response.Body).Decode(&status) // An object that is accepted has no message.
	if refused = response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnprocessableEntity; !refused && response.StatusCode/100 != 2 {
		s.t.Logf("%s: %s", response.Status, status.Message)
		return true, status.Message
	}
	return refused, status.Message
}

func (s server) refuses(o *model.Object, text string) (bool, string) {
	s.t.Helper()
	refused, why := s.send(http.MethodPost, o, "?dryRun=All&fieldValidation=Strict", "application/yaml", "---\n"+text)
	// A dry run does not check the range of a node port.
	if !refused && o.Kind == "Service" {
		if refused, why = s.send(http.MethodPost, o, "", "application/yaml", "---\n"+text); !refused {
			s.send(http.MethodDelete, o, "/"+objectsOf(text)[0].Name, "application/json", "")
		}
	}
	return refused, why
}

func objectsOf(text string) []*model.Object {
	docs, _ := yamldoc.Parse([]byte(text))
	return manifest.Objects("k8s.yaml", docs)
}

// mutate makes one slip in a copy of an object. donors are the values of all the objects.
func mutate(random *rand.Rand, n model.Node, donors []model.Node) (body map[string]any, what string) {
	o := manifest.NewObject(runtime.DeepCopyJSON(n.At.Object.Body))
	steps := n.At.Path
	last, value := steps[len(steps)-1], o.Get(steps...).Value
	parent, _ := o.Get(steps[:len(steps)-1]...).Value.(map[string]any)
	outer, _ := o.Get(steps[:max(0, len(steps)-2)]...).Value.(map[string]any)
	set := func(to any) {
		if list, isList := o.Get(steps[:len(steps)-1]...).Value.([]any); isList {
			i, _ := strconv.Atoi(last)
			list[i] = to
		} else {
			parent[last] = to
		}
	}
	pick := func(values ...any) any { return values[random.IntN(len(values))] }
	list, isList := value.([]any)
	fields, isMap := value.(map[string]any)
	_, isNumber := value.(int64)
	switch what = []string{"drop", "drop", "misspell", "misplace", "retype", "value", "value", "value"}[random.IntN(8)]; {
	case what == "drop" && parent != nil:
		delete(parent, last)
	case what == "misspell" && parent != nil:
		delete(parent, last)
		parent[last[:len(last)-1]] = value
	case what == "misplace" && parent != nil && outer != nil && len(steps) > 1 && outer[last] == nil:
		delete(parent, last)
		outer[last] = value
	case what == "retype":
		set(pick("text", int64(7), true, []any{value}, map[string]any{"name": "a"}))
	case isList && len(list) > 0:
		what = "duplicate"
		set(append(list, list[0]))
	case isMap:
		what = "combine"
		for _, i := range random.Perm(len(donors)) {
			at := donors[i].At
			if name := at.Path[len(at.Path)-1]; at.Object.Get(at.Path[:len(at.Path)-1]...).FieldName() == n.FieldName() && fields[name] == nil && donors[i].FieldName() == name {
				fields[name] = runtime.DeepCopyJSONValue(donors[i].Value)
				break
			}
		}
	case isNumber:
		set(pick(int64(-1), int64(0), int64(101), int64(70000)))
	default:
		set(pick("", "Not valid!", "under_score", strings.ToLower(n.Text()), strings.Repeat("long", 17), "../up", "-1", "150%"))
	}
	return o.Body, what + " " + o.Kind + n.At.Path.Pointer()
}

func TestIntegrationMutantsAreRefusedAsTheAPIServerRefusesThem(t *testing.T) {
	s, random := startServer(t), rand.New(rand.NewPCG(*seed, 18))
	valid, err := os.ReadFile("testdata/valid.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var values []model.Node
	for _, o := range objectsOf(string(valid)) {
		if refused, why := s.refuses(o, diff.Encode(o.Body)); refused || len(faultsOf(t, diff.Encode(o.Body))) > 0 {
			t.Fatalf("%s %s is not valid: %s %v", o.Kind, o.Name, why, faultsOf(t, diff.Encode(o.Body)))
		}
		o.Root().Walk(func(n model.Node) bool {
			if len(n.At.Path) > 0 && !n.At.Path.HasPrefix("apiVersion") && !n.At.Path.HasPrefix("kind") {
				values = append(values, n)
			}
			return true
		})
	}
	refusals, caught := 0, 0
	for range *mutants {
		n := values[random.IntN(len(values))]
		body, what := mutate(random, n, values)
		text := diff.Encode(body)
		docs, _ := yamldoc.Parse([]byte(text))
		target := &model.Target{Unit: model.Unit{Kind: model.Manifests}, Facts: model.Facts{Faults: manifest.Flaws("k8s.yaml", docs)}}
		Objects(target, manifest.Objects("k8s.yaml", docs))
		switch refused, why := s.refuses(n.At.Object, text); {
		case refused && len(target.Faults) > 0:
			refusals, caught = refusals+1, caught+1
		case refused:
			refusals++
			t.Logf("missed: %s: %.200s", what, why)
		case len(target.Faults) > 0:
			t.Errorf("%s is accepted, but gives: %s", what, target.Faults[0].Cause)
		}
	}
	if t.Logf("%d of the %d refusals among %d mutants are reported", caught, refusals, *mutants); 100*caught < 95*refusals || refusals < *mutants/4 {
		t.Error("that is too few")
	}
	for _, v := range verdicts {
		text := strings.ReplaceAll(v.text, "\t", " ")
		if refused, why := s.refuses(objectsOf(text)[0], text); refused != (v.cause != "") {
			t.Errorf("%s\nplanreview says %q, and the API server %q", text, v.cause, why)
		}
	}
}
