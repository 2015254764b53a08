package audit

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/model"
)

// maxRoles bounds the execution roles of one deployment whose policies are gathered, each by a pass over its resources.
const maxRoles = 64

// deniedSecrets finds the secrets of ECS containers that none of their execution role's policies can cover.
func deniedSecrets(c *model.Configuration) []model.DeniedSecret {
	var found []model.DeniedSecret
	roles := map[string][]model.Node{}
	for _, i := range c.Instances {
		if provider.Of(i.Type).Payload != provider.ContainerDefinitions {
			continue
		}
		secrets := decoded(i.Value().Get("container_definitions")).Each("*", "secrets", "*")
		role, named := addressIn(i.Value().Get("execution_role_arn").Text(), "arn")
		if len(secrets) == 0 || !named {
			continue
		}
		if _, read := roles[role]; !read && len(roles) < maxRoles {
			roles[role] = statementsOf(c, role)
		}
		found = append(found, denied(role, roles[role], secrets)...)
	}
	return found
}

// denied needs a secret that the role is granted by name. Without one, its grants may well be made elsewhere.
func denied(role string, statements, secrets []model.Node) []model.DeniedSecret {
	var found []model.DeniedSecret
	var example model.DeniedSecret
	for _, s := range secrets {
		from := s.Get("valueFrom").Text()
		action, covered := provider.ReadAction(from), false
		for _, statement := range statements {
			if !mayAllow(statement, action) {
				continue
			}
			covered = covered || !statement.Get("Resource").Exists()
			for _, resource := range oneOrMore(statement.Get("Resource")) {
				covered = covered || mayCover(resource.Text(), from)
				if stem := strings.TrimRight(resource.Text(), "*?-"); len(stem) > len("arn:") && strings.HasPrefix(from, stem) {
					example.Granted, example.Grant = s.Get("name").Text(), statement.Get("Resource").At
				}
			}
		}
		if action != "" && !covered && isComparable(from) {
			found = append(found, model.DeniedSecret{At: s.Get("valueFrom").At, Name: s.Get("name").Text(), Role: role, Action: action})
		}
	}
	if example.Granted == "" {
		return nil
	}
	for n := range found {
		found[n].Granted, found[n].Grant = example.Granted, example.Grant
	}
	return found
}

func mayAllow(statement model.Node, action string) bool {
	actions := oneOrMore(statement.Get("Action"))
	return statement.Get("Effect").Text() != "Deny" && (len(actions) == 0 || slices.ContainsFunc(actions, func(a model.Node) bool {
		matches, _ := path.Match(strings.ToLower(a.Text()), strings.ToLower(action)) // A bad pattern matches nothing.
		return matches || !isKnown(a.Text())
	}))
}

// mayCover is false only when a policy's resource and a secret are certainly different things.
func mayCover(resource, from string) bool {
	if service := provider.ServiceOf(resource); service != provider.ServiceOf(from) {
		return service == ""
	}
	kind, granted := provider.Referent(resource)
	if otherKind, wanted := provider.Referent(from); kind != "" || otherKind != "" {
		return kind != otherKind || granted == wanted || strings.Contains(resource[len(granted):], "*") || strings.Contains(granted+wanted, "[*")
	}
	// Past the account, both must be spelt out up to where they part.
	for n := 0; n < min(len(resource), len(from)); n++ {
		if resource[n] != from[n] {
			same := resource[:n]
			return strings.ContainsAny(same, "*?") || strings.Count(same, "${") > strings.Count(same, "}") || strings.ContainsAny(resource[n:n+1]+from[n:n+1], "*?$«")
		}
	}
	return true
}

// statementsOf returns all that a role is granted, and nothing when a part of that cannot be read.
func statementsOf(c *model.Configuration, role string) []model.Node {
	byAddress := map[string]*model.ResourceInstance{}
	for _, i := range c.Instances {
		byAddress[i.Address] = i
	}
	own := byAddress[role]
	if own == nil || provider.Of(own.Type).Grant != provider.Identity {
		return nil
	}
	body := own.Value().Root()
	isOwn := func(text string) bool {
		return strings.Contains(text, "${"+role+".") || text != "" && text == body.Get("name").Text()
	}
	documents, attached := body.Each("inline_policy", "*"), oneOrMore(body.Get("managed_policy_arns"))
	for _, i := range c.Instances {
		switch o, t := i.Value(), provider.Of(i.Type); {
		case t.Grant == provider.InlinePolicy && isOwn(o.Get("role").Text()):
			documents = append(documents, o.Root())
		case t.Grant == provider.Attachment && slices.ContainsFunc(append(o.Get("roles").Items(), o.Get("role")), func(n model.Node) bool { return isOwn(n.Text()) }):
			attached = append(attached, o.Get("policy_arn"))
		case t.Grant == provider.SecretPolicy, i.Type == "" && strings.Contains(written(o.Root()), role+"."),
			(t.Grant == provider.InlinePolicy || t.Grant == provider.Attachment) && !isComparable(o.Get("role").Text()+written(o.Get("roles"))):
			return nil
		}
	}
	for _, arn := range attached {
		if address, _ := addressIn(arn.Text(), "arn"); byAddress[address] != nil && provider.Of(byAddress[address].Type).Grant == provider.ManagedPolicy {
			documents = append(documents, byAddress[address].Value().Root())
		} else if !provider.ReadsNoSecrets(arn.Text()) {
			return nil
		}
	}
	var statements []model.Node
	for _, document := range documents {
		all := oneOrMore(decoded(document.Get("policy")).Get("Statement"))
		if len(all) == 0 {
			return nil
		}
		statements = append(statements, all...)
	}
	return statements
}

// addressIn returns the resource of a text that is nothing but one of its attributes.
func addressIn(text, attribute string) (string, bool) {
	rest, starts := strings.CutPrefix(text, "${")
	address, ends := strings.CutSuffix(rest, "."+attribute+"}")
	return strings.ReplaceAll(address, "'", `"`), starts && ends
}

// decoded reads a JSON text. Anything else has no value.
func decoded(n model.Node) model.Node {
	data := model.Node{At: n.At}
	_ = json.Unmarshal([]byte(n.Text()), &data.Value)
	return data
}

func oneOrMore(n model.Node) []model.Node {
	if _, isList := n.Value.([]any); isList || !n.Exists() {
		return n.Items()
	}
	return []model.Node{n}
}
