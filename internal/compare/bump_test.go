package compare

import (
	"fmt"
	"testing"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

func TestBump(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     model.Bump
	}{
		{"api:1.4.2", "api:1.4.2", ""}, {"", "api:1", model.Added}, {"api:1", "", model.Removed},
		{"api:1.9.0", "api:1.10.0", model.Minor}, {"r.example.com:5000/api:v2.9.1", "r.example.com:5000/api:2.9.10", model.Patch},
		{"postgres:15", "postgres:16", model.Major}, {"redis:7.2-alpine", "redis:7.0-alpine", model.Downgrade},
		{"redis:7.2-alpine", "redis:7.2-bookworm", model.Other}, {"api:1.0.0-rc.2", "api:1.0.0-rc.10", model.Patch},
		{"api:1.0.0", "api:1.0.0-beta1", model.Downgrade}, {"api:1.0.0-rc1", "api:1.0.0", model.Patch}, {"api:1.2", "api:1.2.3", model.Other},
		{"api:1.0@sha256:aa", "api:1.0@sha256:bb", model.Digest}, {"api@sha256:aa", "api@sha256:bb", model.Digest},
		{"api:63758d7", "api:5375e64", model.Other}, {"api:9999999", "api:1111111", model.Other}, {"api:sha-4be1c07", "api:sha-09d77f2", model.Other},
		{"api:pr-12", "api:pr-9", model.Other}, {"api:2024.10.1", "api:1.0.0", model.Other}, {"api:2024.10.1", "api:2024.9.3", model.Downgrade},
		{"redis:7.2.4", "valkey:7.0.0", model.Other}, {"old.example.com/api:1.0.0", "new.example.com/api:1.1.0", model.Minor},
		{"api:1.0.0", "api:${TAG:=0.1.0}", model.Other},
	} {
		if got := Bump(model.NewImage(model.Site{}, c.from), model.NewImage(model.Site{}, c.to)); got != c.want {
			t.Errorf("%s → %s is %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestFieldsFollowKeysAndLines(t *testing.T) {
	variable := func(name, value string) any { return map[string]any{"name": name, "value": value} }
	before := map[string]any{"env": []any{variable("A", "a"), variable("B", "b")}, "conf": "one\ntwo\nthree", "args": []any{"x", "z"}, "from": "cfg-2b4c5d6f7g"}
	after := map[string]any{"env": []any{variable("C", "c"), variable("B", "b"), variable("A", "a")}, "conf": "one\n2\nthree", "args": []any{"x", "y", "z"}, "from": "cfg-8h9k2m4t5b"}
	masker := secret.NewMasker()
	const want = "[{args[]  y [] false} {conf two 2 [@line 2 -two +2] false} {env[C]  c [] false} {from cfg-(hash) cfg-(new hash) [] false}]"
	if got := fmt.Sprint(fields(differences(before, after, masker), masker)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
