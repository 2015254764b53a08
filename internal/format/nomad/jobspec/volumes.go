package jobspec

import (
	"slices"
	"strings"

	"github.com/planreview/planreview/internal/model"
)

// keptMounts returns a task's host, CSI and Docker volumes. A path within the allocation goes with it.
func keptMounts(g group, task, config *block) []model.Mount {
	var mounts []model.Mount
	for _, mount := range task.all("volume_mount") {
		for _, volume := range g.all("volume") {
			if mount.get("volume").is(volume.label) {
				mounts = append(mounts, model.Mount{Source: volume.get("source").text, Path: mount.get("destination").text})
			}
		}
	}
	for _, volume := range config.get("volumes").elements() {
		source, rest, _ := strings.Cut(volume.text, ":")
		target, _, _ := strings.Cut(rest, ":")
		if strings.HasPrefix(source, "/") || config.get("volume_driver").known() {
			mounts = append(mounts, model.Mount{Source: source, Path: target})
		}
	}
	for _, mount := range slices.Concat(config.all("mount"), config.all("mounts")) {
		if source := mount.get("source").text; strings.HasPrefix(source, "/") || source != "" && !mount.get("type").is("bind") {
			mounts = append(mounts, model.Mount{Source: source, Path: mount.get("target").text})
		}
	}
	return mounts
}
