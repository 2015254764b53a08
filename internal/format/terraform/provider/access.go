package provider

import "strings"

// Grant is the part that a resource plays in what an IAM role may do.
type Grant uint8

// The parts.
const (
	NoGrant Grant = iota
	// An Identity is a role, and an InlinePolicy names one in its role and has a policy.
	Identity
	InlinePolicy
	// An Attachment names one in its role, and a ManagedPolicy in its policy_arn.
	Attachment
	ManagedPolicy
	// A SecretPolicy lets roles read a secret from the secret's side.
	SecretPolicy
)

// ReadAction returns what ECS calls to fetch the secret behind an ARN or a reference, or "" when that is not clear.
func ReadAction(from string) string {
	switch service := ServiceOf(from); service {
	case "ssm":
		return service + ":GetParameters"
	case "secretsmanager":
		return service + ":GetSecretValue"
	default:
		return ""
	}
}

// ServiceOf returns the AWS service of an ARN, or of a text that starts with a resource's own ARN. It may be "".
func ServiceOf(text string) string {
	if parts := strings.SplitN(text, ":", 4); len(parts) == 4 && parts[0] == "arn" && !strings.ContainsAny(parts[2], "$*?") {
		return parts[2]
	}
	kind, _ := Referent(text)
	return Of(strings.TrimPrefix(kind, "data.")).Service
}

// Referent returns the type, with any data. before it, of the resource whose ARN a text starts with, and that reference.
func Referent(text string) (kind, reference string) {
	end := strings.Index(text, ".arn}")
	if !strings.HasPrefix(text, "${") || end < 0 {
		return "", ""
	}
	rest := text[len("${"):end]
	for strings.HasPrefix(rest, "module.") {
		_, rest, _ = strings.Cut(strings.TrimPrefix(rest, "module."), ".")
	}
	name := strings.TrimPrefix(rest, "data.")
	if n := strings.IndexAny(name, ".("); n >= 0 {
		return rest[:len(rest)-len(name)+n], text[:end+len(".arn}")]
	}
	return "", ""
}

// ReadsNoSecrets reports whether an ARN is that of a policy of AWS's which is known to grant no secret.
func ReadsNoSecrets(arn string) bool {
	return strings.HasSuffix(arn, "::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy")
}
