package nomad

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// namespace says whose localhost a task sees.
type namespace uint8

const (
	undecided namespace = iota
	onNode
	inGroup
	alone
)

func networkOf(g group, task *block) namespace {
	config, mode := task.first("config"), g.mode()
	switch own := config.get("network_mode"); {
	case own.is("host"):
		return onNode
	case own.is("bridge") || own.is("none"):
		return alone
	case !config.lacks("network_mode") || !task.get("driver").known():
		return undecided
	case mode == "bridge" || strings.HasPrefix(mode, "cni/"):
		return inGroup
	case mode != "host":
		return undecided
	case isContainer(task):
		return alone
	default:
		return onNode
	}
}

var (
	loopbackAddress = regexp.MustCompile(`(?:^|[\s=/@,"'])((?:localhost|127\.0\.0\.1|\[::1\]):([0-9]{2,5}))\b`)
	// These name the process's own address, or one that a browser is to use.
	notCalled = regexp.MustCompile(`(?i)listen|bind|advertise|entrypoints|external|public|origin|cors|redirect|callback|(root|base|site)[._-]?url|proxy$`)
	agents    = map[int]string{4646: "Nomad", 8200: "Vault", 8500: "Consul", 8501: "Consul", 8502: "Consul", 8600: "Consul"}
)

// loopbacks finds the addresses on localhost that the group's ith task cannot reach.
func (r *reader) loopbacks(g group, i int, w *model.Workload, n *model.NomadGroup) []model.Loopback {
	task, c := g.tasks[i], &w.Containers[i]
	space := networkOf(g, task)
	if space != inGroup && space != alone || n.MorePorts {
		return nil
	}
	isolation := c.At
	if config := task.first("config"); config.get("network_mode").exists() {
		isolation = r.at(config, "network_mode")
	} else if space == inGroup {
		isolation = r.at(g.first("network"), "mode")
	}
	var found []model.Loopback
	look := func(v model.Value, via string) {
		for _, match := range loopbackAddress.FindAllStringSubmatch(v.Text, -1) {
			port, _ := strconv.Atoi(match[2])
			if owner, reached := ownerOf(port, g, i, w, n); !reached && !notCalled.MatchString(via) {
				found = append(found, model.Loopback{At: v.At, Task: c.At, TaskName: c.Name, Via: via, Port: port, Owner: owner, Isolation: isolation})
			}
		}
	}
	var texts []string
	for _, arg := range c.Args {
		texts = append(texts, arg.Text)
		look(arg, flagOf(texts))
	}
	for _, v := range slices.Concat(c.Env, c.Settings) {
		look(v.Value, v.Name)
	}
	return found
}

// ownerOf says what listens on a port, and whether that may be on the localhost of the group's ith task.
func ownerOf(port int, g group, i int, w *model.Workload, n *model.NomadGroup) (owner string, reached bool) {
	shared := networkOf(g, g.tasks[i]) == inGroup
	for _, upstream := range g.all("service", "connect", "sidecar_service", "proxy", "upstreams") {
		if local := upstream.get("local_bind_port"); local.vague() || local.is(strconv.Itoa(port)) {
			return "", true
		}
	}
	agent := agents[port]
	for j, task := range g.tasks {
		c := &w.Containers[j]
		runsAgent := agent != "" && (c.Image.State == model.Unknown && !isKnown(c.Image.Repository) ||
			strings.Contains(c.Name+" "+c.Image.Repository+" ", strings.ToLower(agent)+" ") || strings.Contains(c.Image.Repository, "bao"))
		opens := runsAgent || slices.ContainsFunc(c.Listens, func(p model.Port) bool { return p.Number == port }) ||
			slices.ContainsFunc(portsOf(g, task, n), func(p model.NomadPort) bool { return inside(p).Number == port || inside(p).Unknown })
		if opens && (j == i || shared && networkOf(g, task) == inGroup) {
			return "", true
		} else if opens && !runsAgent {
			owner = "task `" + c.Name + "`"
		}
	}
	if shared && slices.ContainsFunc(n.Ports, func(p model.NomadPort) bool { return inside(p).Number == port }) {
		return "", true
	}
	if owner == "" && agent != "" {
		owner = "the node's " + agent + " agent"
	}
	return owner, false
}

// inside returns the port at which a declared port's traffic reaches the task.
func inside(p model.NomadPort) model.Port {
	if p.To.Number != 0 || p.To.Unknown {
		return p.To
	}
	return p.Static
}

// portsOf returns the declared ports whose traffic goes to a task.
func portsOf(g group, task *block, n *model.NomadGroup) []model.NomadPort {
	labels := task.first("config").get("ports").elements()
	for _, service := range task.all("service") {
		labels = append(slices.Clip(labels), service.get("port"))
	}
	for _, service := range g.all("service") {
		if len(g.tasks) == 1 || service.get("task").is(task.label) {
			labels = append(slices.Clip(labels), service.get("port"))
		}
	}
	return slices.DeleteFunc(slices.Clone(n.Ports), func(p model.NomadPort) bool {
		return !slices.ContainsFunc(labels, func(label value) bool { return label.is(p.Label) })
	})
}

// sidePort matches the flags of ports that a process opens beside its main one.
var sidePort = regexp.MustCompile(`(?i)metric|health|probe|debug|admin|grpc|https|tls|secure|status|telemetry|prometheus|management|` +
	`console|webhook|cluster|gossip|peer|rpc|raft|dns|udp|ssh|smtp|entrypoints`)

// strays pairs a port that a task is told to open, and that nothing leads to, with the declared port that it stands in for.
func strays(g group, task *block, c *model.Container, n *model.NomadGroup) []model.StrayListener {
	if n.MorePorts || task.first("config", "port_map") != nil || networkOf(g, task) == undecided ||
		slices.ContainsFunc(n.Ports, func(p model.NomadPort) bool { return p.Static.Unknown || p.To.Unknown }) {
		return nil
	}
	mapped := networkOf(g, task) != onNode
	opens := func(p model.NomadPort, listen model.Port) bool {
		return listen.Number == inside(p).Number || !mapped && listen.Number == p.Static.Number
	}
	listens := slices.DeleteFunc(slices.Clone(c.Listens), func(p model.Port) bool { return p.Unknown })
	var texts []string
	eachText(task, func(_ *block, v value) { texts = append(texts, v.text) })
	mentions := variableName(strings.Join(texts, " "))
	declared := portsOf(g, task, n)
	unserved := slices.DeleteFunc(slices.Clone(declared), func(p model.NomadPort) bool {
		return slices.ContainsFunc(listens, func(listen model.Port) bool { return opens(p, listen) }) ||
			strings.Contains(mentions, "PORT_"+variableName(p.Label)) || strings.Contains(mentions, "ADDR_"+variableName(p.Label))
	})
	loose := slices.DeleteFunc(slices.Clone(listens), func(listen model.Port) bool {
		return slices.ContainsFunc(n.Ports, func(p model.NomadPort) bool { return opens(p, listen) }) ||
			slices.ContainsFunc(g.services(), func(service *block) bool { return service.get("port").is(strconv.Itoa(listen.Number)) })
	})
	var found []model.StrayListener
	for _, listen := range loose {
		words := strings.FieldsFunc(strings.ToLower(listen.Name), func(r rune) bool { return strings.ContainsRune("-_.", r) })
		i := slices.IndexFunc(unserved, func(p model.NomadPort) bool { return slices.Contains(words, strings.ToLower(p.Label)) })
		onlyPair := len(loose) == 1 && len(unserved) == 1 && len(listens) == len(declared) && (len(declared) > 1 || !sidePort.MatchString(listen.Name))
		if i >= 0 || onlyPair {
			p := unserved[max(i, 0)]
			found = append(found, model.StrayListener{Task: c.Name, Listens: listen, Declared: p, Inside: inside(p)})
		}
	}
	return found
}
