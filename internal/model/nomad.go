package model

// NomadGroup is the networking of one task group. Its tasks are a Workload with the same Subject.
// A group with a Variant lists only the uses, clashes, loopbacks and strays that the defaults do not have.
type NomadGroup struct {
	Subject
	Job     string `json:"job"`
	Variant string `json:"variant"`
	// Pool is the job's node pool and datacenters. It is "" when they are unknown.
	Pool string `json:"pool"`
	// Everywhere is set for an unconstrained group of a system job, which runs on every node of its pool.
	Everywhere bool `json:"everywhere"`
	// Node names the one node that a constraint pins the group to, or is "".
	Node  string      `json:"node"`
	Ports []NomadPort `json:"ports"`
	// MorePorts is set when an unknown part of the job may declare further ports.
	MorePorts bool            `json:"more_ports"`
	Uses      []LabelUse      `json:"uses"`
	Clashes   []PortClash     `json:"clashes"`
	Loopbacks []Loopback      `json:"loopbacks"`
	Strays    []StrayListener `json:"strays"`
	// Unpublished holds the ports that a service advertises and no container publishes.
	Unpublished []UnpublishedPort `json:"unpublished"`
	// Suspects are strays that only the base can prove, and Served what it proves them with.
	Suspects, Served []StrayListener `json:"-"`
	// IdleTemplates holds those that nothing is known to read.
	IdleTemplates []IdleTemplate `json:"idle_templates"`
	// Published maps the labels of the advertised ports that are known to reach a task to that task.
	Published map[string]string `json:"-"`
	// EnvFiles are the templates that fill the environment, each as its task and destination with a slash between.
	EnvFiles []string `json:"-"`
}

// NomadPort is a port block.
type NomadPort struct {
	At    Site   `json:"at"`
	Label string `json:"label"`
	// Static is the port on the node, and To the one inside. A Number is 0 when it is not set, or Unknown.
	Static Port `json:"static"`
	To     Port `json:"to"`
	// HostNetwork names the node's interface. Shared is set when collisions are to be ignored.
	HostNetwork string `json:"host_network"`
	Shared      bool   `json:"shared"`
}

// LabelUse is a mention of a port label.
type LabelUse struct {
	At Site `json:"at"`
	// By is service, check, ports or variable, and Name that service, task or variable.
	By    string `json:"by"`
	Name  string `json:"name"`
	Label string `json:"label"`
	// State is Known when the group declares the label, Absent when it does not, or Unknown.
	State State `json:"state"`
	// Instead is the declared label that was probably meant, or "".
	Instead string `json:"instead"`
}

// PortClash is two ports that claim one number on a node.
type PortClash struct {
	Port  NomadPort `json:"port"`
	Other NomadPort `json:"other"`
	// OtherGroup is null when both are in one group.
	OtherGroup *Subject `json:"other_group"`
}

// Loopback is an address on localhost, given to a task that has a localhost of its own on which nothing is known to listen.
type Loopback struct {
	At Site `json:"at"`
	// Task is the container's site, and TaskName its name.
	Task     Site   `json:"task"`
	TaskName string `json:"task_name"`
	// Via is the flag or variable that holds the address, or "".
	Via  string `json:"via"`
	Port int    `json:"port"`
	// Owner says what has that port elsewhere, such as "the node's Consul agent". It is "" when nothing is known to.
	Owner string `json:"owner"`
	// Isolation is the setting that keeps the task off the node's network.
	Isolation Site `json:"isolation"`
}

// StrayCause says what a listener opens instead of its declared port.
type StrayCause string

// The causes.
const (
	StrayNumber   StrayCause = "number"    // another port
	StrayHostPort StrayCause = "host_port" // the node's side of a mapping
	StrayLoopback StrayCause = "loopback"  // an address on localhost
)

// StrayListener is a port that a task is told to open, in place of the declared one that its traffic goes to.
type StrayListener struct {
	Task     string    `json:"task"`
	Listens  Port      `json:"listens"`
	Declared NomadPort `json:"declared"`
	// Inside is where the traffic arrives. Its Number is 0 for a dynamic port.
	Inside Port       `json:"inside"`
	Cause  StrayCause `json:"cause"`
	// Busy is set for a listener that opens another of the declared ports.
	Busy bool `json:"-"`
	// Agreed is set when the task listened on the declared port at the base.
	Agreed bool `json:"agreed"`
}

// UnpublishedPort is a port that a service advertises, of containers that have networks of their own and do not list it.
type UnpublishedPort struct {
	// At is the `ports` of the container that had it or is likeliest to serve it, and Network the group's network mode.
	At      Site      `json:"at"`
	Network Site      `json:"network"`
	Task    string    `json:"task"`
	Port    NomadPort `json:"port"`
	// Agreed is set when the port reached a task at the base.
	Agreed bool `json:"agreed"`
	// Lists has the `ports` of each of the group's tasks.
	Lists map[string]Site `json:"-"`
}

// IdleTemplate is a template without `env`, whose file its task never names.
type IdleTemplate struct {
	At          Site   `json:"at"`
	Task        string `json:"task"`
	Destination string `json:"destination"`
	// Assigns is set when it is named for the environment, and has only KEY=value lines.
	Assigns bool `json:"assigns"`
	// Twin is a task that fills its environment from the same destination, or "".
	Twin string `json:"twin"`
	// Agreed is set when it filled the environment at the base.
	Agreed bool `json:"agreed"`
}

// UnsetVariable is a variable that a Jinja template prints without a fallback, and that its role and inventory do not set.
type UnsetVariable struct {
	At   Site   `json:"at"`
	Name string `json:"name"`
	// Before is where the base set it, or null.
	Before Site `json:"before"`
	// Nearest is the variable that was probably meant, or "".
	Nearest string `json:"nearest"`
	// Status is absent when one of those two speaks against it and no other YAML of the repository sets it.
	Status Status `json:"status"`
}
