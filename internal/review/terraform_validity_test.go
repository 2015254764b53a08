package review

import (
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/policy"
)

const validityPrelude = `
terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
provider "terraform" {}
variable "names" {
  type    = list(string)
  default = ["a"]
}
variable "port" {
  type    = object({ name = string, tags = optional(map(object({ value = string })), { a = { value = "b" } }) })
  default = { name = "web" }
}
variable "key" {
  default   = "abc"
  sensitive = true
}
variable "off" { default = false }
`

const aliasedModule = `
terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform", configuration_aliases = [terraform.far] }
  }
}
`

func dataResource(name, body string) string {
	return "resource \"terraform_data\" \"" + name + "\" {\n" + body + "\n}\n"
}

// validities pairs additions to a root with a part of the cause for which they are rejected, or "" when they are not.
// The integration test holds OpenTofu to the same table.
var validities = []struct{ source, cause string }{
	{`locals { a = compacts(var.names) }`, "no function `compacts`"},
	{`locals { a = try(compacts(var.names), []) }`, ""},
	{`locals { a = split("a,b") }`, "too few arguments"},
	{`locals { a = lower("a", "b") }`, "too many arguments"},
	{`locals { a = split([",", "a"]...) }`, ""},
	{`locals { a = lookup({ a = 1 }, "a") }`, ""},
	{`locals { a = var.port.label }`, "no attribute `label`"},
	{`locals { a = "${var.port.tags.a.values}-x" }`, "`var.port.tags.a` has no attribute `values`"},
	{`locals { a = var.names.first }`, "no attribute `first`"},
	{`locals { a = [var.port.tags["a"].value, var.names[0], var.names.0, can(var.port.number)] }`, ""},
	{`locals { a = var.off ? var.port.number : 0 }`, ""},
	{`locals { a = [for var in [{ port = { number = 1 } }] : var.port.number] }`, ""},
	{`locals { a = (var.off ? 1 : 2) + var.port.number }`, "no attribute `number`"},
	{"locals {\na = local.b\nb = local.a\n}", "part of a cycle"},
	{"locals {\na = [local.b, local.c]\nb = local.c\nc = 1\n}", ""},
	{dataResource("a", "input = terraform_data.b.id") + dataResource("b", "depends_on = [terraform_data.a]"), "part of a cycle"},
	{dataResource("a", "input = terraform_data.a.id"), "refers to itself"},
	{dataResource("a", "depends_on = [terraform_data.a]"), ""},
	{"variable \"a\" {\ndefault = 1\nvalidation {\ncondition = var.a == 1\nerror_message = [\"a\"]\n}\n}", ""},
	{`locals { a = names[0] }`, "`names` alone refers to nothing"},
	{`locals { a = [for names in [[1]] : names[0]] }`, ""},
	{dataResource("a", "for_each = { k = 1 }") + "locals { a = terraform_data.a.id }", "without a key"},
	{dataResource("a", "for_each = { k = 1 }") + "locals { a = terraform_data.a.k.id }", "without a key"},
	{dataResource("a", "for_each = { k = 1 }") + `locals { a = terraform_data.a["k"].id }`, ""},
	{dataResource("a", "count = 1\nfor_each = {}"), "both `count` and `for_each`"},
	{dataResource("a", "for_each = var.names"), "is a list"},
	{dataResource("a", `for_each = var.off ? ["a"] : []`), "is a list"},
	{dataResource("a", "for_each = toset(var.names)"), ""},
	{dataResource("a", `for_each = var.off ? [] : toset(var.names)`), ""},
	{dataResource("a", "provider = terraform.far"), "not configured"},
	{dataResource("a", "provider = terraform.far") + `provider "terraform" { alias = "far" }`, ""},
	{`module "m" { source = "./aliased" }`, "does not pass the provider `terraform.far`"},
	{"module \"m\" {\nsource = \"./aliased\"\nproviders = { terraform.far = terraform }\n}", ""},
	{"module \"m\" {\nsource = \"./plain\"\nversion = \"1.0.0\"\n}", "its source is a folder"},
	{`output "o" { value = { url = "a:${var.key}" } }`, "holds the sensitive `var.key`"},
	{`output "o" { value = nonsensitive(var.key) }`, ""},
	{"output \"o\" {\nvalue = var.key\nsensitive = true\n}", ""},
	{"locals { both = { key = var.key, name = \"a\" } }\noutput \"o\" { value = local.both.name }", ""},
}

func validityRoot(source string) policy.Files {
	return policy.Files{
		"infra/main.tf":         []byte(validityPrelude + source + "\n"),
		"infra/aliased/main.tf": []byte(aliasedModule),
		"infra/plain/main.tf":   []byte("locals { a = 1 }\n"),
	}
}

func TestTerraformValidity(t *testing.T) {
	for _, v := range validities {
		t.Run(v.cause, func(t *testing.T) {
			t.Parallel()
			head := validityRoot(v.source)
			got := alarms(reviewFiles(t, validityRoot(""), head, Options{}), head)
			if v.cause == "" && len(got) > 0 || v.cause != "" && (len(got) != 1 || !strings.HasPrefix(got[0], "build/terraform") || !strings.Contains(got[0], v.cause)) {
				t.Errorf("%s\ngives %q, want %q", v.source, got, v.cause)
			}
		})
	}
}
