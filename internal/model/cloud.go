package model

import "regexp"

// Opening is a range of ports that a security group or firewall opens to the whole internet.
type Opening struct {
	At    Site    `json:"at"`
	Owner Subject `json:"owner"`
	// Source is the range of addresses as it is written, such as 0.0.0.0/0.
	Source string `json:"source"`
	// Protocol is tcp, udp or all.
	Protocol string `json:"protocol"`
	From     int    `json:"from"`
	To       int    `json:"to"`
	// Ports are the sites of the range's ends.
	Ports []Site `json:"ports"`
}

// CloudHopKind says which two parts of a cloud's load balancing a hop joins.
type CloudHopKind string

// The kinds of hop.
const (
	// EntryHop is a listener against its load balancer's security groups, and EgressHop a target's port against them.
	EntryHop  CloudHopKind = "listener"
	EgressHop CloudHopKind = "egress"
	// RedirectHop is a redirect against the other listeners.
	RedirectHop CloudHopKind = "redirect"
	// TrafficHop and HealthHop are a port of the targets against their security groups or firewalls.
	TrafficHop CloudHopKind = "traffic"
	HealthHop  CloudHopKind = "health"
	// AttachmentHop is an attachment against its target group.
	AttachmentHop CloudHopKind = "attachment"
	// ContainerHop, MappingHop and HealthMappingHop are an ECS service's container, port and health check against its task definition.
	ContainerHop     CloudHopKind = "container"
	MappingHop       CloudHopKind = "mapping"
	HealthMappingHop CloudHopKind = "health-mapping"
	// NamedPortHop is a backend service or health check against an instance group.
	NamedPortHop CloudHopKind = "named-port"
	// StaticPortHop is a named port against the Nomad static port of that name.
	StaticPortHop CloudHopKind = "static-port"
	// RangeHop is the start of a rule's range against its end.
	RangeHop CloudHopKind = "range"
)

// CloudHop is a port or name that one resource asks for and the next does not offer.
type CloudHop struct {
	Kind CloudHopKind `json:"kind"`
	At   Site         `json:"at"`
	// From and To are addresses within their modules.
	From   string       `json:"from"`
	Wants  string       `json:"wants"`
	To     string       `json:"to"`
	Offers []CloudOffer `json:"offers"`
	// Doubtful is set when the difference may be meant, or something outside the repository may make up for it.
	Doubtful bool `json:"doubtful"`
	// Agreed is set when the hop held at the base.
	Agreed bool `json:"agreed"`
	// Before is what let it through at the base, or null.
	Before Site `json:"before"`
	// Unruled is set when its security groups have no rule at all in that direction.
	Unruled bool `json:"-"`
}

// SoundHop is a hop that holds.
type SoundHop struct {
	ID string
	// Rule is the resource whose rule lets it through, or nil. By has the lines of that rule.
	Rule *Object
	By   Site
}

// ownKey matches a block that is told from others by the port itself, or by the settings beside it.
var ownKey = regexp.MustCompile(`\[(port|path|host)=[^]]*\]\.port$`)

// ID is the same for one hop on both sides of the change.
func (h CloudHop) ID() string {
	return string(h.Kind) + " " + ownKey.ReplaceAllString(h.At.Identity(), "[].port")
}

// CloudOffer is a port, range or name that a resource offers.
type CloudOffer struct {
	At    Site   `json:"at"`
	Owner string `json:"owner"`
	Text  string `json:"text"`
}

// NodeTraffic is a range of ports on a cluster's nodes that a load balancer sends to, or that a firewall lets through.
type NodeTraffic struct {
	At    Site
	Owner string
	// Environment names the .tfvars file or workspace, where there are several.
	Environment string
	Firewall    bool
	From, To    int
	Unknown     bool
}

// Covers reports whether a port is known to be in the range.
func (t NodeTraffic) Covers(port int) bool { return !t.Unknown && t.From <= port && port <= t.To }

// HostPort is a port that Kubernetes or Nomad opens on its nodes.
type HostPort struct {
	At Site `json:"at"`
	// Owner is a phrase with names in backticks.
	Owner    string   `json:"owner"`
	Platform Platform `json:"platform"`
	// Number is 0 when it is unknown.
	Number int `json:"number"`
	// Label is the name of a Nomad port.
	Label string `json:"label"`
	// Home is the target, file or environment that sets it.
	Home string `json:"-"`
}

// Crossing is a port in Terraform that met a node's port at the base, and no longer does.
type Crossing struct {
	At       Site   `json:"at"`
	Owner    string `json:"owner"`
	Firewall bool   `json:"firewall"`
	// Port is where a load balancer sends traffic now.
	Port   int      `json:"port"`
	Before HostPort `json:"before"`
	// After is null when the node's port is gone.
	After *HostPort `json:"after"`
}

// UserDataLeak is a credential in the data that a virtual machine starts with.
type UserDataLeak struct {
	At    Site    `json:"at"`
	Owner Subject `json:"owner"`
	Leak  Leak    `json:"leak"`
	// Variant names the settings under which it is there, and is "" for the defaults.
	Variant string `json:"variant"`
}
