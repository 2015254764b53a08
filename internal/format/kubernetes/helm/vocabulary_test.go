package helm

import (
	"maps"
	"testing"
)

func TestKeysInATemplate(t *testing.T) {
	for text, want := range map[string]keyUses{
		`{{ .Values.image.tag }} {{ toYaml .Values.image }}`: {"Values": false, "image": true, "tag": true},
		`{{ index .Values "mail-relay" "a.b" }}`:             {"Values": true, "mail-relay": true, "a": true, "b": true},
		`"no key .here. é" ..x.`:                             {"here": true, "x": true},
	} {
		if got := keysIn([]byte(text)); !maps.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}
