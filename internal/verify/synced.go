package verify

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// image is what one container is to run.
type image struct {
	// pod leads to the pod spec.
	pod       model.Path
	container string
	want      model.Image
	// moved is set when the change alters the repository. Otherwise only its last part counts,
	// because a cluster may send every image through a mirror.
	moved bool
}

func imagesOf(w *model.Workload, before *model.Object) []image {
	var images []image
	for _, c := range w.Containers {
		i := image{pod: w.Pod.At.Path, container: c.Name, want: c.Image}
		if before != nil {
			old := i.in(before.Root())
			i.moved = old.Text != "" && old.Repository != c.Image.Repository && !model.IsUnknown(c.Image.Repository)
		}
		if c.Image.Text != "" {
			images = append(images, i)
		}
	}
	return images
}

// known reports whether the repository decides the image's name and version. Its registry may be left open.
func (i image) known() bool {
	return decided(path.Base(i.want.Repository) + i.want.Tag + i.want.Digest)
}

func decided(text string) bool { return !model.IsUnknown(text) && !secret.HasMarker(text) }

// in returns the image that the container has in an object.
func (i image) in(o model.Node) model.Image {
	pod := o.Get(i.pod...)
	for _, c := range append(pod.Get("containers").Items(), pod.Get("initContainers").Items()...) {
		if c.Get("name").Text() == i.container {
			return model.NewImage(model.Site{}, c.Get("image").Text())
		}
	}
	return model.Image{}
}

func (i image) lack(live model.Node) string {
	got := i.in(live)
	// An admission controller may pin a tag to its digest.
	sameVersion := got.Digest == i.want.Digest || i.want.Digest == ""
	sameVersion = sameVersion && (got.Tag == i.want.Tag || i.want.Digest != "" || i.want.Tag == "" && got.Tag == "latest")
	switch {
	case got.Text == "":
		return fmt.Sprintf("it has no container `%s` yet", i.container)
	case sameVersion && path.Base(got.Repository) == path.Base(i.want.Repository) && (!i.moved || got.Repository == i.want.Repository):
		return ""
	default:
		return fmt.Sprintf("`%s` still has `%s`, not `%s`", i.container, got.Text, secret.WithoutMarkers(i.want.Text))
	}
}

// field is a scalar of a spec. In its path, "*" is an element of a list, and name=… the element of that name.
type field struct {
	path  string
	value string
}

const step = "\x00"

// rewritten matches the fields that the API server normalises, or that another controller owns. Images have their own check.
// A chart's checksums and stamps depend on values that only its installer has.
var rewritten = regexp.MustCompile(`^(image|replicas|resources|sizeLimit|divisor|overhead|helm\.sh/chart|rollme)$|(?i)checksum|hash|timestamp`)

func fieldsOf(n model.Node, at string, found map[field]bool) {
	for name, child := range n.Fields() {
		if !rewritten.MatchString(name) {
			fieldsOf(child, at+step+name, found)
		}
	}
	for _, item := range n.Items() {
		key := "*"
		if name := item.Get("name").Text(); name != "" {
			key = "name=" + name
		}
		fieldsOf(item, at+step+key, found)
	}
	text := n.Text()
	if duration, err := time.ParseDuration(text); err == nil {
		text = duration.String()
	}
	// The API server leaves out what is zero.
	if !slices.Contains([]string{"", "0s", "false"}, text) && decided(at+text) {
		found[field{at, text}] = true
	}
}

// changedFields returns the values that a spec gains. They tell a cluster that has the change from one that is merely healthy.
func changedFields(before, after model.Node) []field {
	old, current := map[field]bool{}, map[field]bool{}
	fieldsOf(before, "spec", old)
	fieldsOf(after, "spec", current)
	var gained []field
	for f := range current {
		if !old[f] {
			gained = append(gained, f)
		}
	}
	slices.SortFunc(gained, func(a, b field) int { return strings.Compare(a.path+a.value, b.path+b.value) })
	return gained
}

// unsynced says what an object lacks of the change. It names a field and never its value, which could be a secret.
func (g *goal) unsynced(live model.Node) []string {
	var lacks []string
	for _, i := range g.images {
		if lack := i.lack(live); lack != "" {
			lacks = append(lacks, lack)
		}
	}
	if len(lacks) > 0 || len(g.fields) == 0 {
		return lacks
	}
	has := map[field]bool{}
	fieldsOf(live.Get("spec"), "spec", has)
	for _, f := range g.fields {
		if !has[f] {
			return []string{"`" + strings.NewReplacer(step+"*", "[]", step+"name=", ".", step, ".").Replace(f.path) + "` does not have this change yet"}
		}
	}
	return nil
}
