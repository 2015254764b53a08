package siblings

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/secret"
)

// mayShow reports whether nothing suggests that a value is a credential. No loader has masked what is read here.
func (c *comparison) mayShow(v value) bool {
	masker := c.head.env.Secrets
	if masker.Conceal(v.field(0), v.text) != v.text || masker.Scrub(v.text) != v.text || slices.Contains(v.path, "secretGenerator") || slices.Contains(v.path, "stringData") {
		return false
	}
	// What stands under these names a secret, and holds none.
	if v.field(0) != "name" && !v.under("remoteRef", "key") && !v.under("extract", "key") {
		holdsSecrets := isHCL(v.file) && (strings.Contains(v.kind, "secret") || v.kind == "aws_ssm_parameter")
		if holdsSecrets || slices.ContainsFunc(v.path, secret.SensitiveName) {
			return false
		}
	}
	// A variable's name comes first, or after `inputs` or the label of a call.
	return !isHCL(v.file) || !slices.ContainsFunc(v.path[:min(len(v.path), 2)], c.mayBeSensitive)
}

// mayBeSensitive reports whether some module or job marks a variable of that name, or the search cannot tell.
func (c *comparison) mayBeSensitive(name string) bool {
	isMarked, declares := holding("sensitive", "ephemeral"), holding(`variable "`+name+`"`, "variable "+name)
	sheets, complete := c.mentioning(search{"variable", name, languages{hcl: true}}, func(text []byte) bool { return declares(text) && isMarked(text) })
	return !complete || slices.ContainsFunc(sheets, func(s *sheet) bool { return slices.Contains(s.sensitive, name) })
}
