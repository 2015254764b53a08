package jobspec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/suggest"
)

// network gathers a group's ports and all that refers to them. others are the groups that were read before it.
func (r *reader) network(g group, w *model.Workload, others []*model.NomadGroup) *model.NomadGroup {
	n := &model.NomadGroup{Subject: w.Subject, Job: g.job.label, Variant: r.variant, Pool: poolOf(g.job), MorePorts: g.open}
	n.Published = map[string]string{}
	constraints := slices.Concat(g.job.all("constraint"), g.all("constraint"), g.all("task", "constraint"))
	if runs := !g.get("count").is("0"); runs {
		n.Everywhere = g.job.get("type").is("system") && !g.job.open && !g.open && len(constraints)+len(g.all("volume")) == 0
		n.Node = nodeOf(constraints)
	}
	for _, network := range append(g.all("network"), g.all("task", "resources", "network")...) {
		n.MorePorts = n.MorePorts || network.open
		for _, p := range network.all("port") {
			n.MorePorts = n.MorePorts || !isKnown(p.label) || p.label == ""
			n.Ports = append(n.Ports, model.NomadPort{
				At: r.site(p.id, p.at), Label: p.label, Static: r.port(p, "static"), To: r.port(p, "to"),
				HostNetwork: p.get("host_network").or("default"), Shared: !p.lacks("ignore_collision") && !p.get("ignore_collision").is("false"),
			})
		}
	}
	r.labelUses(g, n)
	n.Clashes = clashes(n, others)
	for i, task := range g.tasks {
		n.Loopbacks = append(n.Loopbacks, r.loopbacks(g, i, w, n)...)
		listeners(g, task, &w.Containers[i], n)
		r.writtenListeners(g, task, n)
	}
	r.publication(g, n)
	r.envFiles(g, n)
	return n
}

func (r *reader) port(b *block, name string) model.Port {
	number, ok := b.get(name).number()
	return model.Port{At: r.at(b, name), Number: max(number, 0), Name: b.label, Protocol: "TCP", Unknown: !ok && !b.lacks(name)}
}

func nodeOf(constraints []*block) string {
	for _, c := range constraints {
		if slices.Contains([]string{"${node.unique.name}", "${node.unique.id}", "${attr.unique.hostname}"}, c.get("attribute").text) &&
			slices.Contains([]string{"=", "==", "is"}, c.get("operator").or("=")) && c.get("value").known() {
			return c.get("value").text
		}
	}
	return ""
}

func poolOf(job *block) string {
	places := []string{job.get("region").or("global"), job.get("node_pool").or("default")}
	for _, datacenter := range job.get("datacenters").elements() {
		places = append(places, datacenter.text)
	}
	if pool := strings.Join(places, "/"); isKnown(pool) {
		return pool
	}
	return ""
}

// clashes finds static ports that are claimed twice: in one group, or by two that must share a node.
func clashes(n *model.NomadGroup, others []*model.NomadGroup) []model.PortClash {
	var found []model.PortClash
	for i, p := range n.Ports {
		same := func(other model.NomadPort) bool {
			return p.Static.Number != 0 && other.Static.Number == p.Static.Number && other.HostNetwork == p.HostNetwork &&
				isKnown(p.HostNetwork) && !p.Shared && !other.Shared
		}
		if j := slices.IndexFunc(n.Ports[:i], same); j >= 0 {
			found = append(found, model.PortClash{Port: p, Other: n.Ports[j]})
		}
		for _, other := range others {
			together := (n.Everywhere || other.Everywhere || n.Node != "" && n.Node == other.Node) && n.Pool != "" && n.Pool == other.Pool && other.Name != n.Name && other.Variant == n.Variant
			if j := slices.IndexFunc(other.Ports, same); together && j >= 0 {
				found = append(found, model.PortClash{Port: p, Other: other.Ports[j], OtherGroup: &other.Subject})
			}
		}
	}
	return found
}

// portVariable matches a variable that Nomad sets for a port, where a job or one of its templates reads it.
var portVariable = regexp.MustCompile(`(?:\$\{?|\benv +["` + "`" + `])(NOMAD_(?:HOST_|ALLOC_)?(?:PORT|ADDR|IP)_([\w-]*\w))(«|\$|\{\{)?`)

func (r *reader) labelUses(g group, n *model.NomadGroup) {
	var labels []string
	for _, p := range n.Ports {
		labels = append(labels, p.Label)
	}
	use := func(at model.Site, by, name, label string, declared bool) {
		u := model.LabelUse{At: at, By: by, Name: name, Label: label, State: model.Known}
		// Nomad adds ports of its own for Consul Connect.
		switch {
		case declared || slices.Contains(labels, label):
		case n.MorePorts || !isKnown(label) || strings.HasPrefix(variableName(label), "connect_") || strings.HasPrefix(label, "svc_"):
			u.State = model.Unknown
		default:
			u.State, u.Instead = model.Absent, suggest.NearTwin(label, labels)
		}
		n.Uses = append(n.Uses, u)
	}
	var mapped []string
	for _, portMap := range g.all("task", "config", "port_map") {
		mapped = append(mapped, portMap.names...)
	}
	for _, service := range g.services() {
		for _, b := range append([]*block{service}, service.all("check")...) {
			port := b.get("port")
			// A task's service takes a number only with an address of the driver's or its own.
			needsLabel := b == service && !slices.Contains(g.blocks, service) && service.lacks("address_mode") && service.lacks("address")
			if _, isNumber := port.number(); port.text != "" && (!isNumber || needsLabel) {
				use(r.at(b, "port"), b.kind, service.get("name").or(g.label), port.text, slices.Contains(mapped, port.text))
			}
		}
	}
	for _, task := range g.tasks {
		if config := task.first("config"); isContainer(task) {
			for _, label := range config.get("ports").elements() {
				use(r.site(config.id+"/ports", label.spans...), "ports", task.label, label.text, false)
			}
		}
		eachText(task, func(b *block, v value) {
			for _, match := range portVariable.FindAllStringSubmatch(v.text, -1) {
				if match[3] == "" && !task.first("env").get(match[1]).exists() {
					use(r.within(b.id+"/"+match[1], v, match[1]), "variable", match[1], match[2], setsVariable(g, slices.Concat(labels, mapped), match[2]))
				}
			}
		})
	}
}

func isContainer(task *block) bool {
	return task.get("driver").is("docker") || task.get("driver").is("podman")
}

func variableName(label string) string { return strings.NewReplacer("-", "_", ".", "_").Replace(label) }

// setsVariable reports whether the end of a variable's name is one of the labels, alone or after a task's name.
func setsVariable(g group, labels []string, suffix string) bool {
	// In a shell's $NAME, a dash ends the name.
	short, _, _ := strings.Cut(suffix, "-")
	return slices.ContainsFunc(labels, func(label string) bool {
		return variableName(label) == variableName(suffix) || label == short || slices.ContainsFunc(g.tasks, func(task *block) bool {
			return variableName(task.label+"_"+label) == variableName(suffix)
		})
	})
}

// eachText visits every scalar in and below a block.
func eachText(top *block, visit func(*block, value)) {
	var descend func(*block, value)
	descend = func(b *block, v value) {
		visit(b, v)
		for _, item := range v.items {
			descend(b, item)
		}
	}
	top.walk(func(b *block) {
		for _, name := range b.names {
			descend(b, b.get(name))
		}
	})
}
