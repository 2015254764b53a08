// Package policies embeds the built-in rules. A rule is <family>/<name>.rego, and that path is its ID.
// Beside it stand <name>_test.rego and <name>.txtar, a change on which it fires and a look-alike on which it must not.
package policies

import "embed"

// FS holds the rules, their helpers, their tests and their examples.
//
//go:embed */*.rego */*.txtar
var FS embed.FS
