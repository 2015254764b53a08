# METADATA
# title: Terraform would likely reject the configuration
# description: >-
#   A type, argument, block or attribute disagrees with a provider's built-in schema, but the repository does not lock
#   the release that the schema is from. A name that the schema lacks counts only when it is close to one that exists,
#   or belongs at another level, so that a newer release's arguments pass. An expression that fails inside a `dynamic`
#   block that is not known to have elements, or in a `provider` block that nothing uses, is reported here too.
# custom:
#   plans: false
#   severity: warning
#   fix: Run `terraform validate` in this folder, or pass the schemas in use with `--provider-schema`.
package planreview.rules.build["terraform-release"]

import data.planreview.lib.faults

findings := faults.of("terraform-release", "Terraform would likely reject the configuration")
