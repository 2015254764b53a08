// Package provider is what planreview knows of resource types. It is the only Go code that names one.
package provider

import (
	"regexp"
	"strings"
)

// Role is the part that a resource plays on the way from a load balancer to a process.
type Role uint8

// The roles. A resource without one carries no traffic that is followed.
const (
	NoRole Role = iota
	LoadBalancer
	Listener
	ListenerRule
	TargetGroup
	TargetAttachment
	ScalingGroup
	ScalingAttachment
	Machine
	MachineTemplate
	ContainerService
	TaskDefinition
	BackendService
	HealthCheck
	InstanceGroup
	NamedPort
	// The rest hold firewall rules, each in a form of its own.
	SecurityGroup
	GroupRule
	IngressRule
	EgressRule
	GoogleFirewall
	AzureGroup
	AzureRule
)

// Payload is the form in which a resource holds what it runs.
type Payload uint8

// The payloads.
const (
	NoPayload Payload = iota
	ContainerDefinitions
	Jobspec
	HelmRelease
	// Manifest is a Kubernetes object as a map, ManifestText one as YAML, and TypedObject one as the provider's blocks.
	Manifest
	ManifestText
	TypedObject
	// Service is a Cloud Run service or job, and Function a Lambda function.
	Service
	Function
)

// Derivation is a way in which an attribute is only text made of the arguments.
type Derivation uint8

// The derivations.
const (
	NoDerivation Derivation = iota
	RenderedTemplate
	CloudInit
	RepositoryURL
	FileContent
	PolicyDocument
)

// Store says how a resource keeps secrets.
type Store uint8

// The stores.
const (
	// Named resources hold a secret unless their own name is that of a plain setting.
	Named Store = iota
	// Always holds one under any name.
	Always
	// Parameter holds secrets and plain settings alike, in its value.
	Parameter
)

// Type is what is known of one resource or data source type.
type Type struct {
	// Name is the usual one, where a type has two.
	Name string

	Role Role
	// Wiring are the arguments that traffic depends on. None means all.
	Wiring []string
	// KeepsRules is set for a group whose inline rules stay in the cloud when it no longer lists any.
	KeepsRules bool

	Payload Payload
	// Kind is that of the Kubernetes object that its blocks spell out.
	Kind string

	// NamedBy is the argument that tells it from others in the cloud when it has no name.
	NamedBy string
	// Derived is an attribute that follows from the arguments, in the way that Derivation says.
	Derived    string
	Derivation Derivation

	// Forcing are the arguments that replace it, for a type whose provider has no generated table.
	Forcing []string
	// ReadsState is set for the data source that reads another root's outputs.
	ReadsState bool

	Grant Grant
	// Service is the one that its ARN names, where that tells a secret from other things.
	Service string

	// Secrets are the attributes that hand out a secret.
	Secrets []string
	Store   Store
	// Masked are the attributes that the provider marks as sensitive although no name gives them away.
	Masked []string
}

// Of returns what is known of a type, which for most is only the name.
func Of(name string) Type {
	if rest, ok := strings.CutPrefix(name, "aws_alb"); ok {
		name = "aws_lb" + rest
	}
	t, known := types[name]
	if !known && strings.HasPrefix(name, "kubernetes_") {
		t = types[strings.TrimSuffix(name, "_v1")]
	}
	t.Name = name
	return t
}

var typeVersion = regexp.MustCompile(`_v[0-9]\w*$`)

// Lineage is the same for the types that manage one kind of thing under two names.
func (t Type) Lineage() string {
	if t.HasMetadata() {
		return typeVersion.ReplaceAllString(t.Name, "")
	}
	return t.Name
}

// HasMetadata reports whether a metadata block holds its name.
func (t Type) HasMetadata() bool { return strings.HasPrefix(t.Name, "kubernetes_") }

var userData = []string{"user_data", "user_data_base64", "custom_data", "metadata_startup_script", "metadata"}

// UserData returns the attributes that a virtual machine's metadata service may hand out. The result is shared.
func (t Type) UserData() []string {
	if strings.HasPrefix(t.Name, "google_compute_") {
		return userData
	}
	return userData[:len(userData)-1]
}

var azureKey = regexp.MustCompile(`(^|_)(primary|secondary)_(\w+_)?(connection_string|key)$`)

// IsAccessKey reports whether an attribute is one of the keys that a whole family of types hands out.
func (t Type) IsAccessKey(attribute string) bool {
	return strings.HasPrefix(t.Name, "azurerm_") && azureKey.MatchString(attribute)
}

// IsRandom reports whether an attribute is a generated value, which is a secret only by its use.
func (t Type) IsRandom(attribute string) bool {
	return strings.HasPrefix(t.Name, "random_") && (attribute == "result" || attribute == "hex" || attribute == "b64_std" || attribute == "b64_url")
}

// DescribesSecrets reports whether its attributes are named like credentials because it manages them.
func (t Type) DescribesSecrets() bool { return strings.HasPrefix(t.Name, "aws_secretsmanager") }

// IsFirewallPolicy reports whether it may hold rules that are not read.
func (t Type) IsFirewallPolicy() bool { return strings.Contains(t.Name, "firewall_policy") }

// Having returns the names of the types that pass a test, for a scan of text that is not parsed.
func Having(test func(Type) bool) []string {
	var names []string
	for name, t := range types {
		if test(t) {
			names = append(names, name)
		}
	}
	return names
}
