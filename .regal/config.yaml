rules:
  idiomatic:
    # A rule's package is its ID under planreview.rules, and its file is <family>/<name>.rego.
    directory-package-mismatch:
      level: ignore
    # Go picks the rules up by their package.
    no-defined-entrypoint:
      level: ignore
  style:
    # Helpers read the input, which is the one thing that every rule judges.
    external-reference:
      level: ignore
    line-length:
      max-line-length: 130
  performance:
    # A test's helper may set the input too.
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
