package render

import (
	"fmt"

	"github.com/planreview/planreview/internal/report"
)

func countsLine(c report.Counts) string {
	part := func(n int, verb string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, verb)
	}
	return join(", ", part(c.Delete, "destroyed"), part(c.Replace, "replaced"), part(c.Create, "created"), part(c.Update, "updated"),
		part(c.Move, "moved"), part(c.Import, "imported"), part(c.Forget, "forgotten"))
}

func planHeadline(r *report.Report) string {
	var sum report.Counts
	for _, p := range r.Plans {
		sum.Create += p.Counts.Create
		sum.Update += p.Counts.Update
		sum.Replace += p.Counts.Replace
		sum.Delete += p.Counts.Delete
		sum.Move += p.Counts.Move
		sum.Import += p.Counts.Import
		sum.Forget += p.Counts.Forget
	}
	return countsLine(sum)
}
