package compare

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/source"
	"github.com/planreview/planreview/internal/tree"
)

// Former is how a finding was known before deployers were applied, which is what stored waivers name.
type Former struct {
	Target, Fingerprint string
	Object              *model.Object
}

// Formers returns the ways in which a sighting may have been known.
func Formers(change *tree.Change, s Sighting) []Former {
	if s.target == nil {
		return nil
	}
	return slices.Concat(underChartsName(change, s), onDeployer(change, s))
}

// underChartsName knows that a chart was installed under its own name, and often in no known namespace, where
// kustomize names no release or where the deployer is not written out in a file.
func underChartsName(change *tree.Change, s Sighting) (formers []Former) {
	o, deployer := s.At.Object, s.target.GitOps.Deployer
	wasUnseen := deployer != nil && (deployer.Parent.Kind == model.Chart || deployer.Parent.Kind == model.Helmfile || deployer.At.Object.Generator != nil)
	rule, rest, _ := strings.Cut(identity(s.Verdict), "\x00"+o.Kind+"/")
	written, rest, _ := strings.Cut(rest, "/")
	for _, install := range s.target.Installs {
		if !wasUnseen && !install.Nameless {
			continue
		}
		// The usual name of a chart's object starts with the release's, and then the chart's unless the two are the same.
		for _, named := range []string{install.Release + "-" + install.Chart, install.Release} {
			for _, namespace := range []string{written, ""} {
				former := Former{Target: s.Unit.Path, Object: o, Fingerprint: digest(change, s.At, rule+"\x00"+o.Kind+"/"+namespace+"/"+strings.ReplaceAll(rest, named, install.Chart))}
				// Among a deployer's releases, one may really have the chart's name.
				if name := strings.ReplaceAll(o.Name, named, install.Chart); install.Nameless {
					former.Object = &model.Object{ID: o.Kind + "/" + namespace + "/" + name, Kind: o.Kind, Name: name}
				}
				formers = append(formers, former)
			}
		}
	}
	return formers
}

// onDeployer knows that an override of an image was judged on the deployer that has it.
func onDeployer(change *tree.Change, s Sighting) (formers []Former) {
	deployer, lines := s.target.GitOps.Deployer, s.At.Locate()
	if deployer == nil || !strings.HasPrefix(s.Rule, "image/") {
		return nil
	}
	deployer.At.Object.Get("spec").Walk(func(n model.Node) bool {
		if written := n.At.Locate(); n.Text() != "" && len(written) > 0 && slices.ContainsFunc(lines, func(r source.Range) bool { return r.File == written[0].File && r.Line == written[0].Line }) {
			v := s.Verdict
			v.At.Site = n.At
			formers = append(formers, Former{Target: deployer.Parent.Path, Object: n.At.Object, Fingerprint: fingerprint(change, v)})
		}
		return true
	})
	return formers
}
