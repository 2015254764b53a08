# METADATA
# title: An image's reference is malformed
# description: >-
#   The API server accepts any text as an image, and the pod then fails with InvalidImageName. It comes from a whole
#   reference in newTag, a tag in newName, or a chart's value that has gone. Texts that may be placeholders do not count.
# custom:
#   severity: error
#   fix: Write it as `REGISTRY/NAME:TAG`, with the name and the tag each in its own field.
package planreview.rules.image.invalid

import data.planreview.lib.text

findings contains {
	"at": image.at,
	"title": sprintf("%s is not a valid image", [text.code(image.text)]),
} if {
	some change in input.changes.containers
	change.bump != ""
	change.workload.kind in pod_owners
	change.platform == "kubernetes"
	image := change.after.image
	image.state == "known"
	regex.match(`^[\w./:-]+(@sha256:\w*)?$`, image.text)
	not regex.match(`://|[A-Z]{3}`, image.text)
	not valid(image)

	# A new chart may leave its tag to whoever installs it.
	true in {is_whole(image), had_valid_image(change)}
}

# The images in a remote chart's values are put together by guess, and a custom kind's may be no container's.
pod_owners := {"Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Rollout"}

valid(image) if regex.match(`^([^/:@]+(:[0-9]+)?/)?[^:@]+(:[\w.-]+)?(@\w+:\w+)?$`, image.text)

is_whole(image) := regex.match(`^[^:].*[^:@]$`, image.text)

had_valid_image(change) if {
	valid(change.before.image)
} else := false
