# Faults cross files, so each hook is one run.
- id: planreview
  name: planreview
  description: Report what this commit breaks in Terraform, kustomize, Helm and Nomad code.
  language: golang
  entry: planreview review --base HEAD
  pass_filenames: false
  # A commit that only deletes a file can break a reference too.
  always_run: true
  stages: [pre-commit, manual]

- id: planreview-lint
  name: planreview lint
  description: Check everything that uses the changed files as it stands, old faults included.
  language: golang
  entry: planreview lint
  files: \.(ya?ml|tf|tofu|tfvars|hcl|nomad|tpl|tftpl|j2)$
  require_serial: true

- id: planreview-test
  name: planreview test
  description: Run the tests of your own policies.
  language: golang
  entry: planreview test
  files: \.rego$|^\.planreview/
  pass_filenames: false
