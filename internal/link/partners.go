package link

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// Words that the line of a reference or a definition holds beside a name.
var (
	besideName    = []string{"name", "Name", "ecret"}
	besideMention = []string{"name", "Name", "ecret", "://", ".svc", "middlewares"}
)

// Partners returns what to search the repository for, to find the targets that link with a changed one:
// those that may supply what it newly needs, and those that may need what it no longer supplies the same way.
// Either side can be nil. A change that leaves the links alone, such as a tag bump, gives nothing.
func Partners(before, after *model.Target) []model.Mention {
	if before != nil && before.Broken || after != nil && after.Broken {
		return nil
	}
	old, current := surface(before), surface(after)
	var mentions []model.Mention
	for _, sides := range [][2]map[string][]model.Mention{{old, current}, {current, old}} {
		for _, signature := range slices.Sorted(maps.Keys(sides[0])) {
			if sides[1][signature] == nil {
				mentions = append(mentions, sides[0][signature]...)
			}
		}
	}
	return mentions
}

// linkedKinds can be referred to from another target.
var linkedKinds = []string{
	"Service", "Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount", "Middleware", "MiddlewareTCP", "TraefikService", "Gateway",
	"Deployment", "StatefulSet", "Role", "ClusterRole", "Issuer", "ClusterIssuer", "SecretStore", "ClusterSecretStore", "Namespace",
	"CustomResourceDefinition", "Kustomization", "HelmRelease", "HelmRepository", "OCIRepository", "GitRepository",
}

// surface maps a description of each thing that a target offers to others, or needs from them, to its search.
func surface(t *model.Target) map[string][]model.Mention {
	all := map[string][]model.Mention{}
	if t == nil {
		return all
	}
	s := NewWorld(nil, nil).add(t)
	for _, o := range s.offers {
		signature := fmt.Sprint("offer ", o.kind, "/", o.namespace, "/", o.name, o.closed, describeOffer(o))
		switch {
		case o.kind == podKind:
			all[signature] = append(labelMentions(o.labels.Strings()), model.Mention{Word: o.name, Beside: []string{"names:"}})
		case o.kind == nodePortKind:
			all[signature] = []model.Mention{{Word: o.name, Beside: []string{nodePortKind}}}
		case o.kind == "Namespace":
			all[signature] = []model.Mention{{Word: o.name, Beside: []string{"name:"}, Within: "kind: Namespace"}}
		case slices.Contains(linkedKinds, o.kind):
			all[signature] = []model.Mention{{Word: o.name, Beside: besideMention, AsHost: o.isService()}, {Word: path.Base(o.object.Identity()), Beside: besideName}}
			if o.isService() {
				all[signature] = append(all[signature], labelMentions(o.labels.Strings())...)
			}
		}
	}
	for _, n := range s.needs {
		if len(s.find(n)) > 0 || !known(n.name) {
			continue
		}
		signature := fmt.Sprint("need ", n.at.Identity(), n.kind, "/", n.namespace, "/", n.name, textsOnly(textsOf(n.keys)))
		if n.port != nil {
			signature += label(*n.port)
		}
		all[signature] = providerMentions(n.name)
	}
	for _, o := range t.Objects {
		if matches, sel, ok := s.selected(o); ok && len(matches) == 0 {
			signature := fmt.Sprint("select ", o.ID, o.Body["spec"])
			all[signature] = labelMentions(sel.pairs)
			for _, value := range sel.pairs {
				all[signature] = append(all[signature], providerMentions(value)...)
			}
		}
	}
	return all
}

func describeOffer(o *offer) string {
	var b strings.Builder
	fmt.Fprint(&b, textsOnly(o.keys))
	switch {
	case o.kind == podKind:
		fmt.Fprint(&b, stableLabels(o.labels.Strings()), len(o.workload.Pod.Each("containers", "*", "readinessProbe")))
		for _, p := range declaredPorts([]*offer{o}) {
			fmt.Fprint(&b, p.Name, p.Number, p.Protocol)
		}
	case o.isService():
		fmt.Fprint(&b, stableLabels(o.labels.Strings()), o.object.Get("spec", "ports").Value)
	case o.kind == "Gateway":
		fmt.Fprint(&b, o.object.Get("spec", "listeners").Value)
	}
	return b.String()
}

// stableLabels leaves out the labels that change with every release, or that half a repository shares.
func stableLabels(all map[string]string) map[string]string {
	maps.DeleteFunc(all, func(key, _ string) bool {
		return slices.Contains([]string{"version", "chart", "managed-by", "part-of", "component", "tier"}, path.Base(key))
	})
	return all
}

func labelMentions(all map[string]string) []model.Mention {
	mentions := []model.Mention{}
	for key, value := range stableLabels(maps.Clone(all)) {
		mentions = append(mentions, model.Mention{Word: value, Beside: []string{key}})
	}
	return mentions
}

// providerMentions finds an object of that name, one that an overlay gives that name, and whatever may make it.
func providerMentions(name string) []model.Mention {
	mentions := []model.Mention{{Word: name, Beside: besideName}}
	for _, run := range runs(name) {
		if strings.HasPrefix(name, run) || strings.HasSuffix(name, run) {
			mentions = append(mentions, model.Mention{Word: run, Beside: []string{"  name:", "{name:", "releaseName:", "chart:"}})
		}
	}
	return mentions
}

func textsOnly(values []model.Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Text
	}
	return texts
}
