package kustomize

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/worker"
)

// kustomize's time grows with the square of the objects, so a large overlay is built in shares. Each is the whole
// overlay, with only some entries in one list of resources. An object comes out the same as long as its share also has:
//
//   - every object that something around the list reads or insists on, or changes in a way that the walk does not follow;
//   - every object of its own kind and name, with which it may clash;
//   - every object whose name it mentions, where kustomize would rewrite the mention.
//
// Where a share fails, or mentions an object that it lacks, the overlay is built whole.

// shareSize is about how many objects a share has. Shares of fewer spend their time on the kustomizations.
const shareSize = 64

// localFields are those of a kustomization whose effects the walk follows far enough.
var localFields = []string{
	"apiVersion", "kind", "metadata", "resources", "bases", "components", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels",
	"commonAnnotations", "images", "patches", "patchesStrategicMerge", "patchesJson6902", "replicas", "replacements",
	"configMapGenerator", "secretGenerator", "generatorOptions", "sortOptions",
}

// NamespaceHolders are the kinds in which kustomize sets a namespace in more than the usual place.
var NamespaceHolders = []string{"Namespace", "RoleBinding", "ClusterRoleBinding", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}

// part is one entry of a list of resources.
type part struct {
	// text is the entry as kustomize reads it, and name the file or folder that it leads to.
	text, name string
	resources  []*resource
	// demands is the sum over the resources when the entry had been read.
	demands int
}

func demandsOn(resources []*resource) (sum int) {
	for _, r := range resources {
		sum += r.demands
	}
	return sum
}

// demand notes that a step of the build fails, or does something else, without some resources.
func demand(resources ...*resource) {
	for _, r := range resources {
		r.demands++
	}
}

// share is some of the parts of a list.
type share map[*part]bool

// splitter divides the longest list of resources of an overlay.
type splitter struct {
	list *layer
	// whole is the list's kustomization, as kustomize itself reads it.
	whole types.Kustomization
	// named holds the parts by each name that one of their objects had, renamed only those whose references are rewritten,
	// and twins the parts by kind and name.
	named, renamed, twins map[string][]*part
}

// split returns nil for an overlay that is built whole.
func (o *overlay) split(resources []*resource) (*splitter, []share) {
	if len(resources) < 2*shareSize || slices.ContainsFunc(o.layers, func(l *layer) bool {
		return slices.ContainsFunc(l.top.Keys(), func(field string) bool { return !slices.Contains(localFields, field) })
	}) {
		return nil, nil
	}
	list := slices.MaxFunc(o.layers, func(a, b *layer) int { return len(a.parts) - len(b.parts) })
	if slices.ContainsFunc(o.layers, func(l *layer) bool { return l != list && l.Path == list.Path }) {
		return nil, nil
	}
	s := newSplitter(list)
	if s.whole.Unmarshal(o.serve(list.Path).Data) != nil {
		return nil, nil
	}
	common, listed := share{}, map[*resource]bool{}
	for _, p := range list.parts {
		for _, r := range p.resources {
			if listed[r] = true; r.opaque || demandsOn(p.resources) > p.demands {
				s.add(common, p)
			}
		}
	}
	outside := slices.DeleteFunc(slices.Clone(resources), func(r *resource) bool { return listed[r] })
	for _, r := range outside {
		s.add(common, s.neededBy(r)...)
	}
	// A part stays in its share when others come and go, so the two sides of a change have most shares in common.
	shares := make([]share, 1<<bits.Len(uint(len(resources)/max(shareSize, 2*(len(outside)+common.size())))))
	for i := range shares {
		shares[i] = maps.Clone(common)
	}
	for _, p := range list.parts {
		s.add(shares[crc32.ChecksumIEEE([]byte(p.text))%uint32(len(shares))], p)
	}
	shares = slices.DeleteFunc(shares, func(some share) bool { return len(some) == 0 }) // kustomize refuses an empty kustomization.
	cost := 0
	for _, some := range shares {
		size := some.size() + len(outside)
		cost += size * size
	}
	if len(shares) == 0 || 2*cost > len(resources)*len(resources) {
		return nil, nil
	}
	return s, shares
}

func newSplitter(list *layer) *splitter {
	s := &splitter{list: list, named: map[string][]*part{}, renamed: map[string][]*part{}, twins: map[string][]*part{}}
	for _, p := range list.parts {
		for _, r := range p.resources {
			for _, name := range r.names {
				s.named[name], s.twins[r.kind+"/"+name] = append(s.named[name], p), append(s.twins[r.kind+"/"+name], p)
				if len(r.names) > 1 || r.generated || r.hashed() {
					s.renamed[name] = append(s.renamed[name], p)
				}
			}
		}
	}
	return s
}

func (s share) size() (objects int) {
	for p := range s {
		objects += len(p.resources)
	}
	return objects
}

// add puts parts into a share, with all that they need.
func (s *splitter) add(to share, parts ...*part) {
	for parts = slices.Clone(parts); len(parts) > 0; parts = parts[1:] {
		if p := parts[0]; !to[p] {
			to[p] = true
			for _, r := range p.resources {
				parts = append(parts, s.neededBy(r)...)
			}
		}
	}
}

func (s *splitter) neededBy(r *resource) []*part {
	needed := s.mentionedBy(r.kind, r.body.Value)
	for _, name := range r.names {
		needed = append(needed, s.twins[r.kind+"/"+name]...)
	}
	return needed
}

// mentionedBy returns the parts with an object to which kustomize could make some value of a body refer.
func (s *splitter) mentionedBy(kind string, body any) (mentioned []*part) {
	names := s.renamed
	if slices.Contains(NamespaceHolders, kind) {
		names = s.named
	}
	if len(names) > 0 {
		model.Node{Value: body}.Walk(func(n model.Node) bool {
			if !n.At.Path.HasPrefix("metadata", "namespace") {
				mentioned = append(mentioned, names[n.Text()]...)
			}
			return true
		})
	}
	return mentioned
}

// files returns the files of the overlay as one share sees them.
func (s *splitter) files(some share, whole map[string]worker.File) map[string]worker.File {
	own, left := s.whole, map[string]bool{}
	own.Resources = []string{}
	for _, p := range s.list.parts {
		if some[p] {
			own.Resources = append(own.Resources, p.text)
		} else {
			left[p.name] = true
		}
	}
	// What lies in a part that is left out is still served on request.
	files := maps.Clone(whole)
	maps.DeleteFunc(files, func(name string, _ worker.File) bool {
		return left[name] || slices.ContainsFunc(layout.Above(name), func(dir string) bool { return left[dir] })
	})
	data, _ := json.Marshal(own) // It came from JSON.
	files[s.list.Path] = worker.File{Path: s.list.Path, Exists: true, Data: data}
	return files
}

// join returns each object of the built shares once. It is false when one of them may differ in a whole build.
func (s *splitter) join(shares []share, built [][]map[string]any) (bodies []map[string]any, ok bool) {
	seen := map[[4]string]bool{}
	for i, some := range shares {
		for _, body := range built[i] {
			n := model.Node{Value: body}
			// A patch can bring a mention that the file lacks.
			if slices.ContainsFunc(s.mentionedBy(n.Get("kind").Text(), body), func(p *part) bool { return !some[p] }) {
				return nil, false
			}
			id := [4]string{n.Get("apiVersion").Text(), n.Get("kind").Text(), n.Get("metadata", "namespace").Text(), n.Get("metadata", "name").Text()}
			if !seen[id] {
				seen[id], bodies = true, append(bodies, body)
			}
		}
	}
	return bodies, true
}
