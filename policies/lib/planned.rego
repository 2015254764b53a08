# METADATA
# description: Helpers for the rules that judge a plan.
package planreview.lib.planned

import data.planreview.lib.stateful
import data.planreview.lib.text

# lost returns the instances of a change that take data with them.
lost(change) := [instance |
	"delete" in change.steps
	some instance in change.instances
	contents(change.type, instance.before)
	not spared(instance.before)
]

# contents says what a resource holds, and is undefined when it holds nothing.
contents("kubernetes_manifest", values) := kubernetes_kinds[values.manifest.kind]

contents("kubectl_manifest", values) := kubernetes_kinds[values.kind]

contents(type, _) := stateful.contents(type)

kubernetes_kinds := {
	"Namespace": "everything in it",
	"CustomResourceDefinition": "every object of its kind",
	"PersistentVolume": "its files",
	"PersistentVolumeClaim": "its files",
}

# Terraform leaves these in place.
spared(values) if values.skip_destroy == true

spared(values) if values.deletion_policy == "ABANDON"

spared(values) if values.spec[0].persistent_volume_reclaim_policy == "Retain"

# These hold only a copy.
spared(values) if {
	some attribute in ["replicate_source_db", "master_instance_name", "replication_source_identifier"]
	object.get(values, attribute, "") != ""
}

spared(values) if values.create_mode in {"Replica", "Secondary"}

spared(values) if values.engine == "memcached"

spared(values) if values.type in {"VIEW", "MATERIALIZED_VIEW", "EXTERNAL"}

# moved writes the blocks that would keep a renamed resource.
moved(rename) := concat("\n\n", array.concat(
	[sprintf("moved {\n  from = %s\n  to   = %s\n}", [move.from, move.to]) | some move in rename.moves],
	[sprintf("# … and %d more like these", [rename.more]) | rename.more > 0],
))

# shown writes a field with its values, if they are short.
shown(field) := sprintf("%s (%s → %s)", [text.code(field.path), value(field.from), value(field.to)]) if {
	count(field.from) + count(field.to) > 0
	count(field.from) + count(field.to) <= 100
} else := text.code(field.path)

value("") := "not set"

value("«unknown»") := "known after apply"

value(written) := text.code(written) if not written in {"", "«unknown»"}
