package deploy

import (
	"testing"

	"github.com/planreview/planreview/internal/model"
)

func TestShellNames(t *testing.T) {
	for name, tt := range map[string]struct {
		body map[string]any
		want bool
	}{
		"read by a script":   {map[string]any{"file": "${DIR}", "run": "ls $DIR/"}, true},
		"escaped elsewhere":  {map[string]any{"file": "${DIR}", "run": "ls $${DIR}"}, true},
		"only for Flux":      {map[string]any{"file": "${DIR}", "run": "ls $DIRS"}, false},
		"handed by a field":  {map[string]any{"DIR": "${DIR}", "run": "ls $DIR"}, false},
		"handed by an entry": {map[string]any{"env": map[string]any{"name": "DIR", "value": "${DIR}"}, "run": "ls $DIR"}, false},
		"assigned":           {map[string]any{"run": `DIR="${DIR}"; ls $DIR`}, false},
	} {
		if got := shellNames(&model.Object{Body: tt.body})["DIR"]; got != tt.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
