package verify

import (
	"fmt"
	"path"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// image is what one container is to run.
type image struct {
	// pod leads to the pod spec.
	pod       model.Path
	container string
	want, was model.Image
	// moved is set when the change alters the repository. Otherwise only its last part counts,
	// because a cluster may send every image through a mirror.
	moved bool
}

func imagesOf(w *model.Workload, before *model.Object) []image {
	var images []image
	for _, c := range w.Containers {
		i := image{pod: w.Pod.At.Path, container: c.Name, want: c.Image}
		if before != nil {
			i.was = i.in(before.Root())
			i.moved = i.was.Text != "" && i.was.Repository != c.Image.Repository && !model.IsUnknown(c.Image.Repository)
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

// is reports whether got is the wanted image.
func (i image) is(got model.Image) bool {
	// An admission controller may pin a tag to its digest.
	sameVersion := got.Digest == i.want.Digest || i.want.Digest == ""
	sameVersion = sameVersion && (got.Tag == i.want.Tag || i.want.Digest != "" || i.want.Tag == "" && got.Tag == "latest")
	return sameVersion && path.Base(got.Repository) == path.Base(i.want.Repository) && (!i.moved || got.Repository == i.want.Repository)
}

func (i image) lack(live model.Node) string {
	switch got := i.in(live); {
	case got.Text == "":
		return fmt.Sprintf("it has no container `%s` yet", i.container)
	case i.is(got):
		return ""
	case (image{want: i.was}).is(got):
		return fmt.Sprintf("`%s` still has `%s`, not `%s`", i.container, got.Text, secret.WithoutMarkers(i.want.Text))
	case i.was.Text != "" && decided(i.was.Text):
		return fmt.Sprintf("`%s` has `%s`, not `%s`, so another change is deployed", i.container, got.Text, secret.WithoutMarkers(i.want.Text))
	default:
		return fmt.Sprintf("`%s` has `%s`, not `%s`", i.container, got.Text, secret.WithoutMarkers(i.want.Text))
	}
}
