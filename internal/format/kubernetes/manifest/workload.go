package manifest

import (
	"slices"
	"strconv"

	"github.com/planreview/planreview/internal/container"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// notWorkloads hold pod specs as patterns or patches, which nothing runs.
var notWorkloads = []string{"ConfigMap", "Secret", "ClusterPolicy", "Policy", "HelmRelease", "HelmChart", "Application", "ApplicationSet", "Template"}

// workloads finds pod specs by their shape, so that custom kinds count too. It masks their secrets in place.
func workloads(o *model.Object, secrets *secret.Masker) []*model.Workload {
	if slices.Contains(notWorkloads, o.Kind) {
		return nil
	}
	var found []*model.Workload
	o.Get("spec").Walk(func(n model.Node) bool {
		if len(n.Each("containers", "*", "name")) == 0 {
			return len(n.At.Path) < 8
		}
		meta := o.Get(n.At.Path[:len(n.At.Path)-1]...).Get("metadata")
		w := &model.Workload{
			Subject: o.Subject(), Platform: model.Kubernetes, Pod: n, PodMeta: meta,
			Labels: meta.Get("labels").Strings(), HostNetwork: n.Get("hostNetwork").True(),
		}
		for _, c := range n.Get("initContainers").Items() {
			role := model.Init
			if c.Get("restartPolicy").Text() == "Always" {
				role = model.Sidecar
			}
			w.Containers = append(w.Containers, readContainer(c, n, role, secrets))
		}
		for _, c := range n.Get("containers").Items() {
			w.Containers = append(w.Containers, readContainer(c, n, model.Main, secrets))
		}
		found = append(found, w)
		return false
	})
	return found
}

func readContainer(n, pod model.Node, role model.Role, secrets *secret.Masker) model.Container {
	c := model.Container{
		At: n.At, Name: n.Get("name").Text(), Role: role,
		Image:          model.NewImage(n.Get("image").At, n.Get("image").Text()),
		Env:            environment(n, secrets),
		HostMounts:     hostMounts(n, pod),
		Kept:           keptMounts(n, pod),
		Privileges:     privileges(n, pod),
		HasMemoryLimit: n.Get("resources", "limits", "memory").Exists(),
	}
	c.Args = container.Arguments(append(n.Get("command").Items(), n.Get("args").Items()...), secrets, func(_ int, text, flag string) *model.Leak {
		return expansion(n, c.Env, text, flag, 0)
	})
	c.Listens = container.ListenPorts(c.Args, c.Env)
	for _, declared := range n.Get("ports").Items() {
		c.Ports = append(c.Ports, model.NamedPortOf(declared, "containerPort"))
	}
	for _, kind := range []string{"readiness", "liveness", "startup"} {
		if probe := n.Get(kind + "Probe"); probe.Exists() {
			c.Probes = append(c.Probes, model.Probe{At: probe.At, Kind: kind, Port: probePort(probe)})
		}
	}
	return c
}

func probePort(probe model.Node) *model.Port {
	for _, handler := range []string{"httpGet", "tcpSocket", "grpc"} {
		if n := probe.Get(handler, "port"); n.Exists() && !probe.Get(handler, "host").Exists() {
			return new(model.PortOf(n))
		}
	}
	return nil
}

func environment(c model.Node, secrets *secret.Masker) []model.EnvVar {
	var env []model.EnvVar
	for _, entry := range c.Get("env").Items() {
		name, value := entry.Get("name").Text(), entry.Get("value")
		if from := entry.Get("valueFrom"); from.Exists() {
			env = append(env, model.EnvVar{Name: name, Value: model.NewValue(from.At, model.UnknownText, nil)})
			continue
		}
		env = append(env, container.Variable(name, value, secrets))
	}
	return env
}

// maxExpansions bounds the variables through which a Secret is followed.
const maxExpansions = 2

// expansion finds a $(VAR) in an argument that the kubelet fills from a Secret.
func expansion(c model.Node, env []model.EnvVar, arg, flag string, depth int) *model.Leak {
	if depth > maxExpansions {
		return nil
	}
	for _, name := range model.VariableReferences(arg) {
		leak := &model.Leak{Form: model.LeakExpanded, Name: flag, Source: "$(" + name + ")", Certain: secret.SensitiveName(name) || secret.SensitiveName(flag)}
		i := slices.IndexFunc(env, func(v model.EnvVar) bool { return v.Name == name })
		if i < 0 {
			if from := c.Each("envFrom", "*", "secretRef"); len(from) > 0 && leak.Certain {
				leak.From = from[0].At
				return leak
			}
			continue
		}
		// A variable expands those that come before it.
		if inner := expansion(c, env[:i], env[i].Text, "", depth+1); inner != nil && inner.Certain {
			leak.From, leak.Certain = inner.From, true
			return leak
		}
		if ref := c.Get("env", strconv.Itoa(i), "valueFrom", "secretKeyRef"); ref.Exists() {
			key := ref.Get("key").Text()
			leak.From, leak.Certain = ref.At, leak.Certain || secret.SensitiveName(key)
			if leak.Certain || !secret.SettingName(name) && !secret.SettingName(key) {
				return leak
			}
		}
	}
	return nil
}

func hostMounts(c, pod model.Node) []model.Value {
	var mounts []model.Value
	for _, volume := range pod.Get("volumes").Items() {
		hostPath := volume.Get("hostPath", "path")
		if hostPath.Exists() && slices.ContainsFunc(c.Each("volumeMounts", "*", "name"), func(name model.Node) bool {
			return name.Text() == volume.Get("name").Text()
		}) {
			mounts = append(mounts, model.NewValue(hostPath.At, hostPath.Text(), nil))
		}
	}
	return mounts
}

// keptMounts takes a mount without a volume for one of a StatefulSet's claims.
func keptMounts(c, pod model.Node) []model.Mount {
	var mounts []model.Mount
	for _, mount := range c.Get("volumeMounts").Items() {
		name := mount.Get("name").Text()
		source := name
		for _, volume := range pod.Get("volumes").Items() {
			if volume.Get("name").Text() == name {
				source = volume.Get("persistentVolumeClaim", "claimName").Text() + volume.Get("hostPath", "path").Text() + volume.Get("nfs", "path").Text()
			}
		}
		if source != "" {
			mounts = append(mounts, model.Mount{Source: source + "/" + mount.Get("subPath").Text(), Path: mount.Get("mountPath").Text()})
		}
	}
	return mounts
}

func privileges(c, pod model.Node) []model.Privilege {
	var held []model.Privilege
	for _, n := range []model.Node{c.Get("securityContext", "privileged"), pod.Get("hostPID"), pod.Get("hostIPC"), pod.Get("hostNetwork")} {
		if n.True() {
			held = append(held, model.Privilege{At: n.At, Name: n.At.Path[len(n.At.Path)-1]})
		}
	}
	for _, n := range c.Each("securityContext", "capabilities", "add", "*") {
		held = append(held, container.Capability(n.At, n.Text()))
	}
	return held
}
