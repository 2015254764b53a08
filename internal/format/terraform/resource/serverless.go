package resource

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/planreview/planreview/internal/container"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// CloudRun reads a service or job, in which the containers lie below one or two templates. It masks what it reads.
func CloudRun(o *model.Object, secrets *secret.Masker) *model.Workload {
	w, template := &model.Workload{Subject: o.Subject(), Platform: model.CloudRun}, Block(o.Root(), "template")
	for _, holder := range []model.Node{template, Block(template, "template"), Block(template, "spec")} {
		for _, n := range Blocks(holder, "containers") {
			c := serverless(n, cmp.Or(n.Get("name").Text(), nameless(w)), n.Get("image"), slices.Concat(n.Get("command").Items(), n.Get("args").Items()), secrets)
			for _, entry := range Blocks(n, "env") {
				if entry.Get("value").Exists() {
					c.Env = append(c.Env, container.Variable(entry.Get("name").Text(), entry.Get("value"), secrets))
				}
			}
			for _, port := range Blocks(n, "ports") {
				c.Ports = append(c.Ports, Port(port.Get("container_port")))
			}
			w.Containers = append(w.Containers, finished(c))
		}
	}
	return w
}

// nameless returns what a workload's next container goes by when it has no name.
func nameless(w *model.Workload) string {
	if len(w.Containers) == 0 {
		return w.Name
	}
	return fmt.Sprintf("%s-%d", w.Name, len(w.Containers)+1)
}

// Lambda reads a function, whose image is absent when its code is an archive. It masks what it reads.
func Lambda(o *model.Object, secrets *secret.Masker) *model.Workload {
	config := Block(o.Root(), "image_config")
	c := serverless(o.Root(), o.Name, o.Get("image_uri"), slices.Concat(config.Get("entry_point").Items(), config.Get("command").Items()), secrets)
	for name, value := range Block(o.Root(), "environment").Get("variables").Fields() {
		c.Env = append(c.Env, container.Variable(name, value, secrets))
	}
	return &model.Workload{Subject: o.Subject(), Platform: model.Lambda, Containers: []model.Container{finished(c)}}
}

func serverless(n model.Node, name string, image model.Node, args []model.Node, secrets *secret.Masker) model.Container {
	return model.Container{
		At: n.At, Name: name, Role: model.Main, Image: model.NewImage(image.At, image.Text()), Args: container.Arguments(args, secrets, nil), HasMemoryLimit: true,
	}
}

func finished(c model.Container) model.Container {
	if container.Trace(&c); c.Image.Text != "" {
		container.NameImage(&c)
	}
	return c
}
