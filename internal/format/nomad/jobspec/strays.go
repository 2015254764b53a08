package jobspec

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/container"
	"github.com/planreview/planreview/internal/model"
)

// sidePort matches the flags of ports that a process opens beside its main one.
var sidePort = regexp.MustCompile(`(?i)metric|health|probe|debug|admin|grpc|https|tls|secure|status|telemetry|prometheus|management|` +
	`console|webhook|cluster|gossip|peer|p2p|rpc|raft|dns|udp|ssh|smtp|entrypoints`)

// listeners compares the ports that a task is told to open with the declared ones whose traffic goes to it.
func listeners(g group, task *block, c *model.Container, n *model.NomadGroup) {
	space := networkOf(g, task)
	if n.MorePorts || task.first("config", "port_map") != nil || space == undecided ||
		slices.ContainsFunc(n.Ports, func(p model.NomadPort) bool { return p.Static.Unknown || p.To.Unknown }) {
		return
	}
	mapped := space != onNode
	opens := func(p model.NomadPort, listen model.Port) bool {
		return listen.Number == inside(p).Number || !mapped && listen.Number == p.Static.Number
	}
	pair := func(listen model.Port, p model.NomadPort, cause model.StrayCause) model.StrayListener {
		return model.StrayListener{Task: c.Name, Listens: listen, Declared: p, Inside: inside(p), Cause: cause}
	}
	listens := slices.DeleteFunc(slices.Clone(c.Listens), func(p model.Port) bool { return p.Unknown })
	declared, text := portsOf(g, task, n), textOf(task)
	var unserved []model.NomadPort
	for _, p := range declared {
		label := variableName(p.Label)
		serving := append(slices.DeleteFunc(slices.Clone(listens), func(listen model.Port) bool { return !opens(p, listen) }), listensOn(c, "NOMAD_PORT_"+label)...)
		outer := listensOn(c, "NOMAD_HOST_PORT_"+label)
		switch {
		case len(serving) == 1 && mapped && onLoopback(c, serving[0]) && g.first("service", "connect") == nil:
			// In a shared network, a neighbouring task may be all that calls it.
			if space == alone {
				n.Strays = append(n.Strays, pair(serving[0], p, model.StrayLoopback))
			} else {
				n.Suspects = append(n.Suspects, pair(serving[0], p, model.StrayLoopback))
			}
		case len(serving) > 0:
			for _, listen := range serving {
				n.Served = append(n.Served, pair(listen, p, ""))
			}
		case len(outer) > 0 && mapped && p.To.Number != 0 && p.To.Number != p.Static.Number:
			n.Suspects = append(n.Suspects, pair(outer[0], p, model.StrayHostPort))
		case !readsPort(text, p):
			unserved = append(unserved, p)
		}
	}
	loose := slices.DeleteFunc(slices.Clone(listens), func(listen model.Port) bool {
		return slices.ContainsFunc(n.Ports, func(p model.NomadPort) bool { return opens(p, listen) }) ||
			slices.ContainsFunc(g.services(), func(service *block) bool { return service.get("port").is(strconv.Itoa(listen.Number)) })
	})
	for _, listen := range listens {
		if !slices.ContainsFunc(loose, func(other model.Port) bool { return other.Name == listen.Name }) {
			for _, p := range unserved {
				busy := pair(listen, p, model.StrayNumber)
				busy.Busy = true
				n.Suspects = append(n.Suspects, busy)
			}
		}
	}
	for _, listen := range loose {
		words := strings.FieldsFunc(strings.ToLower(listen.Name), func(r rune) bool { return strings.ContainsRune("-_.", r) })
		i := slices.IndexFunc(unserved, func(p model.NomadPort) bool { return slices.Contains(words, strings.ToLower(p.Label)) })
		onlyPair := len(loose) == 1 && len(unserved) == 1 && len(listens) == len(declared) &&
			(len(declared) > 1 && !sidePort.MatchString(unserved[0].Label) || len(declared) == 1 && !sidePort.MatchString(listen.Name))
		if i >= 0 || onlyPair {
			n.Strays = append(n.Strays, pair(listen, unserved[max(i, 0)], model.StrayNumber))
			continue
		}
		for _, p := range unserved {
			n.Suspects = append(n.Suspects, pair(listen, p, model.StrayNumber))
		}
	}
}

// listensOn returns the flags and variables that tell a task to open the port in one of Nomad's variables. They have no number.
func listensOn(c *model.Container, variable string) []model.Port {
	const standIn = 65535
	fill := func(v model.Value) model.Value {
		v.Text = runtimePart.ReplaceAllStringFunc(v.Text, func(part string) string {
			if variableName(part) == "${"+variable+"}" {
				return strconv.Itoa(standIn)
			}
			return part
		})
		return v
	}
	args, env := slices.Clone(c.Args), slices.Clone(c.Env)
	for i := range args {
		args[i] = fill(args[i])
	}
	for i := range env {
		env[i].Value = fill(env[i].Value)
	}
	var found []model.Port
	for _, listen := range container.ListenPorts(args, env) {
		if listen.Number == standIn {
			listen.Number = 0
			found = append(found, listen)
		}
	}
	return found
}

// onLoopback reports whether the value that opens a port is an address on localhost.
func onLoopback(c *model.Container, listen model.Port) bool {
	values := slices.Clone(c.Args)
	for _, v := range c.Env {
		values = append(values, v.Value)
	}
	return slices.ContainsFunc(values, func(v model.Value) bool {
		match := loopbackListen.FindStringSubmatch(v.Text)
		return v.At.Identity() == listen.At.Identity() && match != nil && (match[1] == strconv.Itoa(listen.Number) || listen.Number == 0 && match[1][0] == '$')
	})
}

var loopbackListen = regexp.MustCompile(`^(?:-[\w.-]+=)?(?:[a-z]+://)?(?:localhost|127\.0\.0\.1|\[::1\]):([0-9]+|\$\{[\w-]+\})$`)

// publication sorts the ports that services advertise on the node into those that reach a task and those that cannot.
func (r *reader) publication(g group, n *model.NomadGroup) {
	if g.open || len(g.tasks) == 0 {
		return
	}
	for _, p := range n.Ports {
		if !slices.ContainsFunc(g.services(), func(service *block) bool {
			return service.get("port").is(p.Label) && service.lacks("address") && slices.Contains([]string{"auto", "host"}, service.get("address_mode").or("auto"))
		}) {
			continue
		}
		var reached *block
		open := false
		for _, task := range g.tasks {
			config, space := task.first("config"), networkOf(g, task)
			labels := config.get("ports").elements()
			listed := slices.ContainsFunc(labels, func(label value) bool { return label.is(p.Label) })
			if listed || (space == onNode || space == inGroup) && (reached == nil || isPrelude(reached)) {
				reached = task
			}
			// A label that the group lacks is a fault of its own.
			open = open || space == undecided || config.first("port_map") != nil || task.first("resources", "network") != nil ||
				slices.ContainsFunc(labels, func(label value) bool {
					return !slices.ContainsFunc(n.Ports, func(other model.NomadPort) bool { return label.is(other.Label) })
				})
		}
		if reached != nil {
			n.Published[p.Label] = reached.label
		} else if !open {
			u := model.UnpublishedPort{Network: r.at(cmp.Or(g.first("network"), g.block), "mode"), Task: likeliest(g, n, p).label, Port: p, Lists: map[string]model.Site{}}
			for _, task := range g.tasks {
				u.Lists[task.label] = r.at(cmp.Or(task.first("config"), task), "ports")
			}
			u.At = u.Lists[u.Task]
			n.Unpublished = append(n.Unpublished, u)
		}
	}
}

// likeliest returns the task whose service advertises a port, or else the first that stays up.
func likeliest(g group, n *model.NomadGroup, p model.NomadPort) *block {
	i := slices.IndexFunc(g.tasks, func(task *block) bool {
		return slices.ContainsFunc(portsOf(g, task, n), func(own model.NomadPort) bool { return own.Label == p.Label })
	})
	if i < 0 {
		i = slices.IndexFunc(g.tasks, func(task *block) bool { return !isPrelude(task) })
	}
	return g.tasks[max(i, 0)]
}

// isPrelude reports whether a task ends before the others start.
func isPrelude(task *block) bool {
	lifecycle := task.first("lifecycle")
	return lifecycle.get("hook").is("prestart") && !lifecycle.get("sidecar").is("true")
}
