package review

import (
	"io"
	"strings"
)

func planOf(name, text string) PlanInput {
	return PlanInput{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}
