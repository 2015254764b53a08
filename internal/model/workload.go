package model

import (
	"cmp"
	"regexp"
	"strings"
)

// Workload is something that runs containers: a Kubernetes pod template, a Nomad group or an ECS task definition.
type Workload struct {
	Subject
	Platform Platform `json:"platform"`
	// Labels are those of the pods.
	Labels      map[string]string `json:"labels"`
	HostNetwork bool              `json:"host_network"`
	// Variant names the settings under which the workload renders this way. It is "" for the defaults,
	// and only that variant counts for the image table.
	Variant string `json:"variant"`
	// Environment names the .tfvars file or workspace, in a Terraform root that has several.
	Environment string      `json:"environment"`
	Containers  []Container `json:"containers"`

	// Pod is the Kubernetes pod spec, and PodMeta the metadata beside it.
	Pod     Node `json:"-"`
	PodMeta Node `json:"-"`
}

// Role says when a container runs.
type Role string

// The roles of a container.
const (
	Main    Role = "main"
	Init    Role = "init"
	Sidecar Role = "sidecar"
)

// Container is one process with its image: a Kubernetes or ECS container, or a Nomad task.
type Container struct {
	At    Site   `json:"at"`
	Name  string `json:"name"`
	Role  Role   `json:"role"`
	Image Image  `json:"image"`
	// Args is the whole argv: the command, then its arguments.
	Args []Value  `json:"args"`
	Env  []EnvVar `json:"env"`
	// Settings are the keys, joined with dots, of the configuration files that a Nomad task writes for itself.
	Settings []EnvVar `json:"settings"`
	// Ports are the declared ports, and Listens those that flags and variables tell the process to open.
	Ports   []Port  `json:"ports"`
	Listens []Port  `json:"listens"`
	Probes  []Probe `json:"probes"`
	// HostMounts are the paths of the node that the container can see.
	HostMounts []Value `json:"host_mounts"`
	// Privileges are what it may do beyond an ordinary container.
	Privileges []Privilege `json:"privileges"`
	// HasMemoryLimit is true as well where the platform always sets one.
	HasMemoryLimit bool `json:"has_memory_limit"`
	// Kept are the mounts whose data outlives the container.
	Kept []Mount `json:"-"`
}

// Mount is a volume at a path in a container. Source is equal for the same data.
type Mount struct{ Source, Path string }

// EnvVar is an environment variable. Its value is unknown when it comes from another object.
type EnvVar struct {
	Value
	Name string `json:"name"`
}

var variableReference = regexp.MustCompile(`\$\$|\$\(([A-Za-z_][\w.-]*)\)`)

// VariableReferences returns each NAME that Kubernetes would expand in a text, as $(NAME). $$ escapes one.
func VariableReferences(text string) []string {
	if !strings.Contains(text, "$(") {
		return nil
	}
	var names []string
	for _, match := range variableReference.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// Port is a port that something offers or asks for, by number, by name or both.
type Port struct {
	At Site `json:"at"`
	// Number is 0 when there is none or it is unknown.
	Number int `json:"number"`
	// Name is the port's own name or, for a listening port, the flag or variable that sets it.
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	Unknown  bool   `json:"unknown"`
	// Loopback is set for a listening port that is opened on 127.0.0.1 only.
	Loopback bool `json:"loopback"`
}

// PortOf reads a field that holds a port's number or name.
func PortOf(n Node) Port {
	port := Port{At: n.At, Protocol: "TCP"}
	if number, ok := n.Int(); ok {
		port.Number = number
	} else {
		port.Name, port.Unknown = n.Text(), IsUnknown(n.Text()) || strings.HasPrefix(n.Text(), "$")
	}
	return port
}

// NamedPortOf reads an entry of a list of ports, whose number is in the given field.
func NamedPortOf(entry Node, field string) Port {
	number, isNumber := entry.Get(field).Int()
	name := entry.Get("name").Text()
	return Port{At: entry.At, Number: number, Name: name, Protocol: cmp.Or(entry.Get("protocol").Text(), "TCP"), Unknown: !isNumber || IsUnknown(name)}
}

// Probe is a health check.
type Probe struct {
	At Site `json:"at"`
	// Kind is readiness, liveness or startup.
	Kind string `json:"kind"`
	// Port is null for a probe that runs a command or calls another host.
	Port *Port `json:"port"`
}

// Privilege is one permission beyond an ordinary container's.
type Privilege struct {
	At Site `json:"at"`
	// Name is privileged, hostPID, hostIPC, hostNetwork, or a Linux capability such as SYS_ADMIN.
	Name string `json:"name"`
}
