package jobspec

import "github.com/planreview/planreview/internal/model"

// excerpts keeps a task's command and the files that it writes, whose own syntax is checked if they change.
func (r *reader) excerpts(task *block) {
	keep := func(b *block, names ...string) {
		places := model.Places{}
		o := &model.Object{ID: b.id, Platform: model.Nomad, Body: map[string]any{}, Origins: places}
		for _, name := range names {
			if v := b.get(name); v.exists() {
				o.Body[name], places["/"+name] = r.plain(name, v), r.at(b, name).Locate()
			}
		}
		r.found.Excerpts = append(r.found.Excerpts, o)
	}
	if config := task.first("config"); config.get("args").exists() {
		keep(config, "entrypoint", "command", "args")
	}
	for _, template := range task.all("template") {
		if template.get("data").exists() && template.lacks("left_delimiter") {
			keep(template, "destination", "data")
		}
	}
}
