// Package validate finds what the API server would reject.
package validate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
)

// maxFaults bounds the faults of one object, since one wrong indentation can misplace every field below it.
const maxFaults = 5

// validator finds what the API server would reject in one object.
type validator struct {
	object *model.Object
	faults []model.Fault
	// whole is set when the object is what gets applied, so that an omission is a fault too.
	whole bool
	// loose is set for a document that nothing builds.
	loose bool
}

// customGroups are known to be served through CustomResourceDefinitions, whose objects all have one rule for names.
var customGroups = regexp.MustCompile(`(^|\.)(argoproj\.io|fluxcd\.io|cert-manager\.io|traefik\.io|coreos\.com|external-secrets\.io|istio\.io|gateway\.networking\.k8s\.io)$`)

// retired matches the versions of built-in kinds that had other rules, and that a rule of their own reports.
var retired = regexp.MustCompile(`alpha|beta`)

// Objects records on the target what the API server would reject. It needs the secrets, so it comes before Collect.
func Objects(target *model.Target, objects []*model.Object) {
	for _, o := range objects {
		v := &validator{object: o, whole: !target.Hides(model.AnyObject), loose: target.Kind == model.Manifests}
		// To locate what a chart renders costs as much as to render it.
		if v.loose {
			if lines := o.At.Locate(); len(lines) > 0 {
				v.whole = !layout.IsPatch(lines[0].File) && !layout.IsSample(lines[0].File)
			}
		}
		if t := v.checkSchema(); t != nil && len(v.faults) == 0 {
			if v.checkValues(); len(v.faults) == 0 && !retired.MatchString(o.APIVersion) {
				v.applyRules(o.Root(), t)
			}
		} else if len(v.faults) == 0 && customGroups.MatchString(o.Group()) {
			v.checkName(o.Get("metadata", "name"), "name", validation.IsDNS1123Subdomain)
			v.checkBackends()
		}
		// A loose document that lacks several things is a patch for some tool, whatever its name.
		if rest := slices.DeleteFunc(slices.Clone(v.faults), func(f model.Fault) bool { return f.Code == model.Omission }); v.loose && len(v.faults)-len(rest) > 1 {
			v.faults = rest
		}
		target.Faults = append(target.Faults, v.faults[:min(len(v.faults), maxFaults)]...)
	}
}

// Subjects finds the ServiceAccounts that a ClusterRoleBinding names without a namespace. It is for targets
// that are applied as they stand, since kustomize fills that in wherever a later layer sets one.
func Subjects(target *model.Target) {
	for _, o := range target.Objects {
		if o.Kind != "ClusterRoleBinding" {
			continue
		}
		v := &validator{object: o}
		for _, subject := range o.Get("subjects").Items() {
			if subject.Get("kind").Text() == "ServiceAccount" && !subject.Get("namespace").Exists() {
				v.reject(subject, fmt.Sprintf("Its subject `%s` has no `namespace`.", subject.Get("name").Text()), "Name the ServiceAccount's namespace.")
			}
		}
		target.Faults = append(target.Faults, v.faults...)
	}
}

func (v *validator) reject(n model.Node, cause, fix string, related ...model.Node) {
	fault := model.Fault{At: n.At, Tool: "kubernetes", Subject: fmt.Sprintf("%s `%s`", v.object.Kind, v.object.Name), Cause: cause, Fix: fix}
	for _, other := range related {
		fault.Causes = append(fault.Causes, other.At)
	}
	v.faults = append(v.faults, fault)
}

// Placeholders that a script replaces, such as APP_NAME, are no names.
var placeholderName = regexp.MustCompile(`[A-Z]{3}|[<>{}$%«]|^_+$`)

func (v *validator) checkName(n model.Node, what string, check func(string) []string) {
	if text := n.Text(); text != "" && !Undecided(n) {
		if problems := check(text); len(problems) > 0 && !placeholderName.MatchString(text) {
			rule, _, _ := strings.Cut(problems[0], " (e.g.")
			v.reject(n, fmt.Sprintf("`%s` is not a valid %s: %s.", text, what, rule), "")
		}
	}
}

func (v *validator) checkValues() {
	o := v.object
	spec := o.Get("spec")
	if !slices.Contains([]string{"rbac.authorization.k8s.io", "certificates.k8s.io", "policy"}, o.Group()) {
		v.checkName(o.Get("metadata", "name"), "name", validation.IsDNS1123Subdomain)
	}
	for _, labels := range []model.Node{o.Get("metadata", "labels"), spec.Get("template", "metadata", "labels")} {
		for _, value := range labels.Fields() {
			v.checkName(value, "label value", validation.IsValidLabelValue)
		}
	}
	switch o.Kind {
	case "Service":
		v.checkService(spec)
	case "Ingress":
		v.checkIngress(spec)
	case "NetworkPolicy":
		v.checkBlocks(spec)
	case "ConfigMap", "Secret":
		for _, field := range []string{"data", "stringData", "binaryData"} {
			for key, value := range o.Get(field).Fields() {
				// A slip in the syntax can put a secret into a key, so it is not quoted.
				if len(validation.IsConfigMapKey(key)) > 0 && !model.IsUnknown(key) && !placeholderName.MatchString(key) {
					v.reject(value, "This is not a valid key, which has only letters, digits, dashes, underscores and dots.", "Rename it, or check the colon and quotes on this line.")
				}
			}
		}
	case "PersistentVolumeClaim":
		v.require(spec, "accessModes")
		v.require(spec, "resources", "requests", "storage")
	case "HorizontalPodAutoscaler":
		least, _ := spec.Get("minReplicas").Int()
		if most, ok := spec.Get("maxReplicas").Int(); ok && least > most {
			v.reject(spec.Get("minReplicas"), fmt.Sprintf("`minReplicas` (%d) is above `maxReplicas` (%d).", least, most), "", spec.Get("maxReplicas"))
		}
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet":
		v.require(spec, "selector")
		v.checkSelector(spec)
		v.checkRestart(spec.Get("template", "spec", "restartPolicy"), "Always")
		v.checkPod(spec.Get("template", "spec"), spec.Each("volumeClaimTemplates", "*", "metadata", "name"))
		if strategy := spec.Get("strategy"); strategy.Get("type").Text() == "Recreate" && strategy.Get("rollingUpdate").Exists() {
			v.reject(strategy.Get("type"), "`rollingUpdate` is set, but the strategy is `Recreate`.", "Remove `rollingUpdate`.", strategy.Get("rollingUpdate"))
		}
		if rolling := spec.Get("strategy", "rollingUpdate"); isZero(rolling.Get("maxSurge")) && isZero(rolling.Get("maxUnavailable")) {
			v.reject(rolling.Get("maxUnavailable"), "`maxSurge` and `maxUnavailable` are both 0, so no pod could be replaced.", "Raise one of them.", rolling.Get("maxSurge"))
		}
	case "RoleBinding", "ClusterRoleBinding":
		v.require(o.Root(), "roleRef")
		if role := o.Get("roleRef"); o.Kind == "ClusterRoleBinding" && role.Get("kind").Text() == "Role" {
			v.reject(role.Get("kind"), "A ClusterRoleBinding can grant only a ClusterRole.", "Use a RoleBinding, or make the role a ClusterRole.")
		}
	case "PodDisruptionBudget":
		v.checkOneOf(spec, "budget", "minAvailable", "maxUnavailable")
	case "Job", "CronJob":
		// One word in place of a schedule is a placeholder, or a shorthand such as @daily.
		if schedule := spec.Get("schedule"); strings.Contains(schedule.Text(), " ") && !Undecided(schedule) {
			if _, err := cron.ParseStandard(schedule.Text()); err != nil {
				v.reject(schedule, fmt.Sprintf("`%s` is not a schedule.", schedule.Text()), "Give a minute, an hour, a day, a month and a weekday, each within its range.")
			}
		}
		for _, pod := range append(spec.Each("template", "spec"), spec.Each("jobTemplate", "spec", "template", "spec")...) {
			v.checkRestart(pod.Get("restartPolicy"), "Never", "OnFailure")
			v.checkPod(pod, nil)
		}
	case "Pod":
		v.checkPod(spec, nil)
	}
}

// checkPort checks the number of an entry in a list of ports.
func (v *validator) checkPort(entry model.Node, field string) {
	port := entry.Get(field)
	if number, ok := port.Int(); ok && validation.IsValidPortNum(number) != nil {
		v.reject(port, fmt.Sprintf("`%s` is `%d`, but must be from 1 to 65535.", field, number), "")
	}
	v.require(entry, field)
}

// require finds a field that is left out of an object which nothing else completes.
func (v *validator) require(n model.Node, path ...string) {
	if !Undecided(n) && !n.Get(path...).Exists() {
		v.omits(n.Get(path...), fmt.Sprintf("`%s` is required, and is not set.", strings.Join(path, ".")), "Set it, or check the indentation around it.")
	}
}

func (v *validator) omits(n model.Node, cause, fix string) {
	if v.whole {
		v.reject(n, cause, fix)
		v.faults[len(v.faults)-1].Code = model.Omission
	}
}

func isZero(n model.Node) bool { return n.Text() == "0" || n.Text() == "0%" }

func (v *validator) checkSelector(spec model.Node) {
	labels := spec.Get("template", "metadata", "labels")
	for key, value := range spec.Get("selector", "matchLabels").Fields() {
		if have := labels.Get(key); spec.Get("template").Exists() && have.Text() != value.Text() && !Undecided(value) && !Undecided(have) {
			v.reject(value, fmt.Sprintf("Its selector asks for `%s=%s`, which its own pod template does not have.", key, value.Text()),
				"Give `template.metadata.labels` every label of the selector.", have)
			return
		}
	}
}

func (v *validator) checkRestart(policy model.Node, allowed ...string) {
	if !slices.Contains(allowed, cmp.Or(policy.Text(), "Always")) && !Undecided(policy) {
		v.reject(policy, fmt.Sprintf("Its `restartPolicy` must be `%s`.", strings.Join(allowed, "` or `")), "")
	}
}

func (v *validator) checkUnique(names []model.Node, what string) {
	first := map[string]model.Node{}
	for _, name := range names {
		if earlier, seen := first[name.Text()]; seen && name.Text() != "" && !Undecided(name) {
			v.reject(name, fmt.Sprintf("The %s `%s` is listed twice.", what, name.Text()), "Rename or remove one of them.", earlier)
		}
		first[name.Text()] = name
	}
}

// checkOneOf finds two alternatives side by side, which is what a strategic merge patch leaves when it swaps one for another.
func (v *validator) checkOneOf(n model.Node, what string, alternatives ...string) {
	set := slices.DeleteFunc(alternatives, func(name string) bool { return !n.Get(name).Exists() })
	if len(set) > 1 {
		v.reject(n.Get(set[0]), fmt.Sprintf("A %s has both `%s` and `%s`.", what, set[0], set[1]), "Keep one. In a patch, set the other to `null`.", n.Get(set[1]))
	}
}
