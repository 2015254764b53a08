package verify

import (
	"cmp"
	"slices"

	"github.com/planreview/planreview/internal/model"
)

// endpointsOf returns every address of an object, each by its host name if it has one.
func endpointsOf(k kind, o model.Node) []string {
	var endpoints []string
	for _, entry := range o.Each("status", "loadBalancer", "ingress", "*") {
		endpoints = append(endpoints, cmp.Or(entry.Get("hostname").Text(), entry.Get("ip").Text()))
	}
	if k.name == "Gateway" {
		// A Gateway lists host names and IPs apart, so one cannot stand for the other. The names come first.
		for _, named := range []bool{true, false} {
			for _, address := range o.Each("status", "addresses", "*") {
				if (address.Get("type").Text() == "Hostname") == named {
					endpoints = append(endpoints, address.Get("value").Text())
				}
			}
		}
	}
	return slices.Compact(slices.DeleteFunc(endpoints, func(endpoint string) bool { return endpoint == "" }))
}

// backend is a Service that traffic goes to. port is a number, a name, or "" for any.
type backend struct{ namespace, name, port string }

func backendsOf(k kind, o model.Node, namespace string) []backend {
	var backends []backend
	if k.name == "Ingress" {
		for _, service := range append(o.Each("spec", "defaultBackend", "service"), o.Each("spec", "rules", "*", "http", "paths", "*", "backend", "service")...) {
			// The AWS controller reads this port as an action that an annotation describes.
			if port := cmp.Or(service.Get("port", "name").Text(), service.Get("port", "number").Text()); port != "use-annotation" {
				backends = append(backends, backend{namespace, service.Get("name").Text(), port})
			}
		}
	}
	if k.isRoute() {
		for _, to := range o.Each("spec", "rules", "*", "backendRefs", "*") {
			if to.Get("group").Text() == "" && cmp.Or(to.Get("kind").Text(), "Service") == "Service" && to.Get("weight").Text() != "0" {
				backends = append(backends, backend{cmp.Or(to.Get("namespace").Text(), namespace), to.Get("name").Text(), to.Get("port").Text()})
			}
		}
	}
	return backends
}

func (b backend) lack(w *watcher) string {
	subject := "Service `" + b.name + "`"
	service, missing := w.get(ref{serviceKind, b.namespace, b.name})
	if missing == absent {
		return subject + " does not exist yet"
	} else if missing != "" || service.Get("spec", "type").Text() == "ExternalName" {
		return missing
	}
	ports := service.Each("spec", "ports", "*")
	i := slices.IndexFunc(ports, func(p model.Node) bool { return p.Get("port").Text() == b.port || p.Get("name").Text() == b.port })
	if b.port != "" && i < 0 {
		return subject + " has no port `" + b.port + "`"
	}
	endpointSlices, trouble := w.list(sliceKind, b.namespace)
	for _, slice := range endpointSlices {
		if slice.Get("metadata", "labels", "kubernetes.io/service-name").Text() != b.name {
			continue
		}
		// Pods that lack a named target port are listed without that port.
		serves := b.port == "" || slices.ContainsFunc(slice.Each("ports", "*"), func(p model.Node) bool { return p.Get("name").Text() == ports[i].Get("name").Text() })
		if serves && slices.ContainsFunc(slice.Each("endpoints", "*"), func(e model.Node) bool { return e.Get("conditions", "ready").Text() != "false" }) {
			return ""
		}
	}
	return cmp.Or(trouble, subject+" has no ready endpoints")
}
