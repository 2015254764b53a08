# METADATA
# title: A bump goes to something that Flux has suspended
# description: >-
#   Flux applies nothing for a Kustomization or HelmRelease with `suspend: true`. The new version goes out whenever
#   someone resumes it, and not with this change.
# custom:
#   plans: false
#   severity: warning
#   fix: Resume it, or bump it when you do.
package planreview.rules.image.suspended

import data.planreview.lib.text

findings contains {
	"at": bump.at,
	"key": bump.version,
	"title": sprintf("%s is not deployed while %s is suspended", [text.code(bump.version), text.subject(holder)]),
	"related": [{"at": holder.at, "path": ["spec", "suspend"], "message": "It is suspended here.", "context": true}],
} if {
	some bump in bumps
	some holder in holders(bump.owner)
}

bumps contains {"at": change.after.version.at, "version": change.after.version.text, "owner": change.after} if {
	some change in input.changes.releases
}

bumps contains {"at": change.after.image.at, "version": change.after.image.tag, "owner": change.workload} if {
	some change in input.changes.containers
	change.bump in {"major", "minor", "patch", "downgrade", "other"}
}

holders(owner) := [input.gitops.deployer] if {
	is_string(input.gitops.deployer.suspended)
} else := [release |
	some release in paused
	installs(release, owner)
]

paused := [release |
	some release in input.objects
	release.kind == "HelmRelease"
	release.body.spec.suspend == true
]

installs(release, owner) if release.at == owner.at

installs(release, owner) if {
	release.body.spec.chartRef.kind == owner.kind
	release.body.spec.chartRef.name == owner.name
}
