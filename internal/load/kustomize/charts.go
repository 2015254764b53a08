package kustomize

import (
	"github.com/planreview/planreview/internal/load/yamldoc"
)

// inflateCharts takes helmCharts out of the kustomization, because kustomize would run helm for them.
func (l *layer) inflateCharts() {
	for _, field := range []string{"helmCharts", "helmChartInflationGenerator"} {
		l.keep(field, func(entry yamldoc.Cursor) bool {
			l.leaveOut("the remote chart `%s` is not fetched", entry.Get("name").Text())
			return false
		})
	}
}
