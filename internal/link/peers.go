package link

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/planreview/planreview/internal/model"
)

// peersOf returns the selectors by which a NetworkPolicy admits pods of its own namespace.
func peersOf(policy *model.Object) []selector {
	var peers []selector
	for _, peer := range append(policy.Get("spec").Each("ingress", "*", "from", "*"), policy.Get("spec").Each("egress", "*", "to", "*")...) {
		if sel, ok := readSelector(peer.Get("podSelector"), false); ok && !peer.Get("namespaceSelector").Exists() {
			peers = append(peers, sel)
		}
	}
	return peers
}

// followPeers finds the pods that a NetworkPolicy admitted at the base and now shuts out, because their labels have
// changed or the selector has a slip. A peer that matches nothing is otherwise routine.
func (l *linker) followPeers() {
	if l.before == nil {
		return
	}
	for _, old := range l.before.Objects {
		if old.Kind != "NetworkPolicy" {
			continue
		}
		for _, policy := range l.own.named[kindName{old.Kind, old.Name}] {
			if policy.namespace == old.Namespace {
				l.comparePeers(old, policy.object)
			}
		}
	}
}

func (l *linker) comparePeers(old, policy *model.Object) {
	peers := peersOf(policy)
	matches := func(sel selector) []*offer { return l.search(policy, policy.Namespace, sel.search(podKind)) }
	for _, was := range peersOf(old) {
		i := slices.IndexFunc(peers, func(sel selector) bool {
			return (sel.String() == was.String() || model.Misspelling(sel.String(), []string{was.String()}) != "") && len(matches(sel)) == 0
		})
		admitted := l.before.visible(was.search(podKind)(l.before.own), old, old.Namespace)
		if i < 0 || len(admitted) == 0 {
			continue
		}
		for _, pod := range l.own.named[kindName{podKind, admitted[0].name}] {
			if !slices.ContainsFunc(peers, func(sel selector) bool { return slices.Contains(matches(sel), pod) }) {
				l.Selectors = append(l.Selectors, model.Selection{
					At: peers[i].at, From: policy.Subject(), Selector: peers[i].String(), Of: podKind, Status: model.StatusAbsent, Peer: true,
					Clue:   &model.Clue{Kind: model.ClueRemoved, Before: admitted[0].subject(), Object: pod.subject()},
					Labels: model.NewValue(pod.labels.At, labels.Set(pod.labelSet).String(), nil),
				})
			}
		}
	}
}
