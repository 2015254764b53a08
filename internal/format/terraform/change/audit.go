package change

import (
	"github.com/planreview/planreview/internal/format/terraform/audit"
	"github.com/planreview/planreview/internal/model"
)

// audit must follow the forecast, which has worked out the values under the addresses that they move to.
func (f *forecaster) audit() {
	created := map[string]bool{}
	for _, c := range f.forecast.Changes {
		if c.Action == model.Create {
			created[c.Address] = true
		}
	}
	audit.Sides(f.old, f.next, created, auditOf(&f.Was), auditOf(&f.Is))
}

// auditOf returns a view's audit, which can be added to without changing its target.
func auditOf(v *model.View) *model.Audit {
	if v.Terraform == nil {
		return &model.Audit{}
	}
	v.Terraform = new(*v.Terraform)
	return &v.Terraform.Audit
}

// auditAlone audits a root that has no base.
func auditAlone(p *model.Pair) {
	if p.Is.Terraform != nil {
		for _, d := range p.Is.Terraform.Deployments {
			audit.Sides(evaluate(nil), d.Evaluate(), nil, &model.Audit{}, auditOf(&p.Is))
		}
	}
}
