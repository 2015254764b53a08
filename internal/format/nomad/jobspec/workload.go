package jobspec

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/container"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

func (r *reader) workload(g group) *model.Workload {
	name := g.job.label
	if g.label != name {
		name += "." + g.label
	}
	w := &model.Workload{
		Subject: model.Subject{At: r.site(g.id, g.at), Kind: "Job", Name: name}, Platform: model.Nomad, Variant: r.variant,
		HostNetwork: !slices.ContainsFunc(g.tasks, func(task *block) bool { return networkOf(g, task) != onNode }),
	}
	if namespace := g.job.get("namespace"); namespace.known() {
		w.Namespace = namespace.text
	}
	for _, task := range g.tasks {
		w.Containers = append(w.Containers, r.container(g, task))
		r.credentials(task, w.Subject)
		r.excerpts(task)
	}
	return w
}

func (r *reader) container(g group, task *block) model.Container {
	config := task.first("config")
	if config == nil {
		config = &block{id: task.id + "/config", at: task.at}
	}
	image, _ := r.secrets.Text(strings.TrimPrefix(config.get("image").text, "docker://"))
	c := model.Container{
		At: r.site(task.id, task.at), Name: task.label, Role: model.Main, HasMemoryLimit: true,
		Image:      model.NewImage(r.at(config, "image"), image),
		Env:        r.environment(task),
		HostMounts: r.hostMounts(config),
		Kept:       keptMounts(g, task, config),
		Privileges: r.privileges(config),
	}
	if lifecycle := task.first("lifecycle"); lifecycle.get("sidecar").is("true") {
		c.Role = model.Sidecar
	} else if lifecycle != nil {
		c.Role = model.Init
	}
	c.Args = r.arguments(task, config, c.Env)
	c.Listens = container.ListenPorts(c.Args, c.Env)
	c.Settings = r.settings(task)
	return c
}

func (r *reader) environment(task *block) []model.EnvVar {
	var env []model.EnvVar
	for _, b := range task.all("env") {
		for _, name := range b.names {
			v := b.get(name)
			text, leak := r.secrets.Named(name, v.text)
			if leak == nil {
				leak = carried(v.leak, name)
			}
			env = append(env, model.EnvVar{Name: name, Value: model.NewValue(r.site(task.id+"/env/"+name, v.spans...), text, leak)})
		}
		if b.open {
			env = append(env, model.EnvVar{Name: model.UnknownText, Value: model.NewValue(r.site(b.id, b.at), model.UnknownText, nil)})
		}
	}
	return env
}

// carried returns a value's leak as the flag or variable that holds it shows it. Two names that both say credential are proof.
func carried(leak *model.Leak, name string) *model.Leak {
	if leak == nil {
		return nil
	}
	own := *leak
	own.Name, own.Certain = name, own.Certain || own.Form == model.LeakTraced && secret.SensitiveName(name)
	return &own
}

func (r *reader) arguments(task, config *block, env []model.EnvVar) []model.Value {
	values := slices.Concat(config.get("entrypoint").elements(), config.get("command").elements(), config.get("jvm_options").elements(), config.get("args").elements())
	nodes := make([]model.Node, len(values))
	for i, v := range values {
		nodes[i].Value = v.text
	}
	args := container.Arguments(nodes, r.secrets, func(i int, text, flag string) *model.Leak {
		return cmp.Or(carried(values[i].leak, flag), r.expansion(task, env, text, flag))
	})
	var texts []string
	for i, arg := range args {
		texts = append(texts, arg.Text)
		args[i].At = r.site(task.id+"/args/"+container.FlagOf(texts), values[i].spans...)
	}
	if config.open && len(args) == 0 {
		args = append(args, model.NewValue(r.at(config, "args"), model.UnknownText, nil))
	}
	return args
}

var (
	interpolated = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	secretStore  = regexp.MustCompile(`\b(secret|nomadVar) +["(]`)
)

// expansion finds a ${NAME} in an argument that Nomad fills from a secret before the process starts.
func (r *reader) expansion(task *block, env []model.EnvVar, arg, flag string) *model.Leak {
	for _, match := range interpolated.FindAllStringSubmatch(arg, -1) {
		name := match[1]
		leak := &model.Leak{Form: model.LeakExpanded, Name: flag, Source: match[0], Certain: true}
		if i := slices.IndexFunc(env, func(v model.EnvVar) bool { return v.Name == name }); i >= 0 {
			if leak.From = env[i].At; env[i].Leak != nil {
				return leak
			}
			continue
		}
		if name == "VAULT_TOKEN" || name == "NOMAD_TOKEN" {
			return leak
		}
		for _, template := range task.all("template") {
			data := template.get("data")
			if template.get("env").is("true") && secretStore.MatchString(data.text) && strings.Contains(data.text, name) &&
				(secret.SensitiveName(name) || secret.SensitiveName(flag)) {
				leak.From = r.within(template.id+"/"+name, data, name)
				return leak
			}
		}
	}
	return nil
}

// credentials finds secrets that are written into a task outside its arguments and environment.
func (r *reader) credentials(task *block, owner model.Subject) {
	record := func(at func() model.Site, leak *model.Leak) {
		if leak != nil {
			r.found.Credentials = append(r.found.Credentials, model.Credential{At: at(), Owner: owner, Leak: *leak})
		}
	}
	for _, auth := range task.all("config", "auth") {
		_, leak := r.secrets.Named("password", auth.get("password").text)
		record(func() model.Site { return r.at(auth, "password") }, leak)
	}
	for _, artifact := range task.all("artifact") {
		_, leak := r.secrets.Text(artifact.get("source").text)
		record(func() model.Site { return r.at(artifact, "source") }, leak)
	}
	for _, template := range task.all("template") {
		data := template.get("data")
		// A template's own delimiters, whatever they are, mark values that come from elsewhere.
		delimiter := template.get("left_delimiter").or("{{")
		// In a program, what follows a name and = is code.
		isProgram := slices.Contains([]string{".py", ".js", ".ts", ".rb", ".go", ".lua", ".php"}, path.Ext(template.get("destination").text))
		for line := range strings.Lines(data.text) {
			if line = strings.TrimSpace(line); !strings.Contains(line, delimiter) && !strings.HasPrefix(line, "#") {
				if _, leak := r.secrets.Text(line); leak != nil && (leak.Form != model.LeakNamed || !isProgram) {
					record(func() model.Site { return r.within(template.id+"/"+leak.Name, data, line) }, leak)
				}
			}
		}
	}
}

func (r *reader) hostMounts(config *block) []model.Value {
	var mounts []model.Value
	for _, v := range mountSources(config) {
		if strings.HasPrefix(v.text, "/") {
			mounts = append(mounts, model.NewValue(r.site(config.id+"/mount", v.spans...), v.text, nil))
		}
	}
	return mounts
}

// mountSources returns the outer side of each of a container's volumes and mounts.
func mountSources(config *block) []value {
	var sources []value
	for _, volume := range config.get("volumes").elements() {
		volume.text, _, _ = strings.Cut(volume.text, ":")
		sources = append(sources, volume)
	}
	for _, mount := range append(config.all("mount"), config.all("mounts")...) {
		if mount.get("type").is("bind") {
			sources = append(sources, mount.get("source"))
		}
	}
	return sources
}

func (r *reader) privileges(config *block) []model.Privilege {
	var held []model.Privilege
	for _, p := range [][3]string{
		{"privileged", "true", "privileged"}, {"pid_mode", "host", "hostPID"}, {"ipc_mode", "host", "hostIPC"}, {"network_mode", "host", "hostNetwork"},
	} {
		if config.get(p[0]).is(p[1]) {
			held = append(held, model.Privilege{At: r.at(config, p[0]), Name: p[2]})
		}
	}
	for _, v := range config.get("cap_add").elements() {
		held = append(held, container.Capability(r.site(config.id+"/cap_add", v.spans...), v.text))
	}
	return held
}
