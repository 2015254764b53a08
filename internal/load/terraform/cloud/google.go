package cloud

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/load/resource"
	"github.com/planreview/planreview/internal/model"
)

// probeRange is where Google Cloud's health checks and global load balancers connect from.
const probeRange = "35.191.0.0/16"

type namedPort struct{ name, port model.Node }

func (f *follower) followGoogle() {
	firewall, rules := f.probeRules()
	admit := func(kind model.CloudHopKind, port model.Node, doubtful bool) {
		if f.sends(port); firewall != nil && port.Exists() {
			hop := newHop(kind, port, firewall)
			hop.Doubtful = doubtful
			f.admit(hop, "tcp", rules)
		}
	}
	for _, service := range f.all("google_compute_backend_service", "google_compute_region_backend_service") {
		serving := f.servingPorts(service, service.Get("port_name"))
		for _, port := range serving {
			admit(model.TrafficHop, port, true) // Other rules, such as the network's own, often cover it.
		}
		for _, id := range service.Get("health_checks").Items() {
			if check := f.target(id); check != nil {
				for _, port := range f.checkedPorts(check, service, serving) {
					admit(model.HealthHop, port, false)
				}
			}
		}
	}
}

// probeRules returns the rules that may admit Google's probes. The firewall is one that names them, or nil when none does.
func (f *follower) probeRules() (firewall *model.Object, rules []resource.Rule) {
	for _, o := range f.all("google_compute_firewall") {
		for _, r := range f.rules[o] {
			names := slices.ContainsFunc(r.Ranges, func(n model.Node) bool { return n.Text() == probeRange })
			if !r.Egress && (names || slices.ContainsFunc(r.Ranges, func(n model.Node) bool { return resource.IsWorld(n.Text()) || resource.IsUnknown(n) })) {
				rules = append(rules, r)
			}
			if names && firewall == nil {
				firewall = o
			}
		}
	}
	return firewall, rules
}

// servingPorts resolves a port's name in each instance group behind a service.
func (f *follower) servingPorts(service *model.Object, portName model.Node) []model.Node {
	scheme := service.Get("load_balancing_scheme").Text()
	if strings.Contains(service.Kind, "region") && !strings.HasSuffix(scheme, "_MANAGED") || !portName.Exists() {
		return nil // A passthrough load balancer has no named ports.
	}
	var ports []model.Node
	for _, backend := range resource.Blocks(service.Root(), "backend") {
		group := f.target(backend.Get("group"))
		if group == nil {
			continue
		}
		var names []model.Node
		for _, named := range f.namedPorts(group) {
			if names = append(names, named.name); named.name.Text() == portName.Text() && !resource.IsUnknown(portName) {
				ports = append(ports, named.port)
			}
		}
		hop := newHop(model.NamedPortHop, portName, group)
		hop.Doubtful = len(names) == 0
		f.match(hop, names)
	}
	return ports
}

func (f *follower) namedPorts(group *model.Object) []namedPort {
	blocks := resource.Blocks(group.Root(), "named_port")
	for _, separate := range f.all("google_compute_instance_group_named_port") {
		if to := f.target(separate.Get("group")); to == nil || to == group {
			blocks = append(blocks, separate.Root())
		}
	}
	ports := make([]namedPort, len(blocks))
	for i, block := range blocks {
		ports[i] = namedPort{block.Get("name"), block.Get("port")}
	}
	return ports
}

func (f *follower) checkedPorts(check, service *model.Object, serving []model.Node) []model.Node {
	probes := []model.Node{check.Root()}
	for name := range check.Root().Fields() {
		if strings.HasSuffix(name, "_health_check") {
			probes = append(probes, resource.Blocks(check.Root(), name)...)
		}
	}
	var ports []model.Node
	for _, probe := range probes {
		switch {
		case probe.Get("port_specification").Text() == "USE_SERVING_PORT":
			ports = append(ports, serving...)
		case probe.Get("port").Exists():
			ports = append(ports, probe.Get("port"))
		default:
			ports = append(ports, f.servingPorts(service, probe.Get("port_name"))...)
		}
	}
	return ports
}
