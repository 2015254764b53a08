// Generate asks real providers which arguments force a replacement and which names they take, and rewrites the tables
// in ../replacements and ../limits.
//
//	go run ./internal/format/terraform/provider/generate PLUGIN_DIR TABLE...
//
// A table of replacements lists its own types, so a new one takes a line with its name. One of limits has those of
// ../names.txt. PLUGIN_DIR is a provider mirror in the registry's layout, and tofu must be on PATH.
// Nothing is sent to a cloud.
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: generate PLUGIN_DIR TABLE...")
	}
	for _, table := range os.Args[2:] {
		if err := rewrite(context.Background(), os.Args[1], table); err != nil {
			log.Fatalf("%s: %v", table, err) //nolint:gosec // The user names the table.
		}
	}
}

const nobody = "00000000-0000-0000-0000-000000000001"

// settings let each provider start without an account.
var settings = map[string]object{
	"aws": {
		"region": region, "access_key": "probe", "secret_key": "probe", "max_retries": 1,
		"skip_credentials_validation": true, "skip_requesting_account_id": true, "skip_metadata_api_check": "true",
	},
	"google": {"project": "probe", "region": "us-east1", "zone": "us-east1-b", "access_token": "probe"},
	"azurerm": {
		"features": []any{object{}}, "subscription_id": nobody, "tenant_id": nobody, "use_cli": false,
		"use_msi": true, "resource_provider_registrations": "none",
	},
}

// standIn hands out the token without which azurerm does not start. As every request's proxy, it refuses the rest.
func standIn(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/token" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	claims := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"oid":%q,"tid":%[1]q,"appid":%[1]q}`, nobody))
	_, _ = fmt.Fprintf(w, `{"access_token":"e30.%s.x","expires_in":"86400","token_type":"Bearer"}`, claims)
}

func rewrite(ctx context.Context, plugins, table string) error {
	cloud := httptest.NewServer(http.HandlerFunc(standIn))
	defer cloud.Close()
	text, readErr := os.ReadFile(table)
	dir, dirErr := os.MkdirTemp("", "replacements")
	defer func() { _ = os.RemoveAll(dir) }()
	name := strings.TrimSuffix(filepath.Base(table), ".txt")
	source := "registry.terraform.io/hashicorp/" + name
	programs, _ := filepath.Glob(filepath.Join(plugins, source, "*", "*", "terraform-provider-*"))
	if err := errors.Join(readErr, dirErr); err != nil || len(programs) != 1 {
		return errors.Join(err, fmt.Errorf("%s must hold one version of %s", plugins, source))
	}
	schemas, err := schemasOf(ctx, dir, plugins, source)
	if err != nil {
		return err
	}
	p := &plugin{program: programs[0], schema: schemas.ConfigSchema.Block, settings: object{}, env: []string{
		"HOME=" + dir, "TMPDIR=" + dir, "HTTPS_PROXY=" + cloud.URL, "HTTP_PROXY=" + cloud.URL, "ARM_MSI_ENDPOINT=" + cloud.URL + "/token",
		"ARM_PROVIDER_ENHANCED_VALIDATION=false", "TF_LOG_SDK=off", "TF_LOG_PROVIDER=off", "GOGC=800",
	}}
	defer p.stop()
	for name := range schemas.ConfigSchema.Block.NestedBlocks {
		p.settings[name] = []any{}
	}
	maps.Copy(p.settings, settings[name])
	out := fmt.Appendf(nil, "# hashicorp/%s %s, by ../generate.", name, filepath.Base(filepath.Dir(filepath.Dir(programs[0]))))
	if filepath.Base(filepath.Dir(table)) == "limits" {
		return os.WriteFile(table, slices.Concat(out, []byte(" The names that its validators take.\n"), limitsOf(ctx, p, schemas.ResourceSchemas)), 0o600)
	}
	out = append(out, " ? forces only sometimes, and ! marks a type that it would not plan.\n"...)
	for _, line := range slices.Sorted(strings.Lines(string(text))) {
		if kind := strings.Fields(line + " #")[0]; schemas.ResourceSchemas[kind] != nil {
			words := (&prober{plugin: p, kind: kind, schema: schemas.ResourceSchemas[kind].Block}).words(ctx)
			out = fmt.Appendln(out, strings.Join(append([]string{kind}, words...), " "))
		}
	}
	return os.WriteFile(table, out, 0o600)
}

func schemasOf(ctx context.Context, dir, plugins, source string) (*tfjson.ProviderSchema, error) {
	config := fmt.Appendf(nil, `{"terraform": {"required_providers": {%q: {"source": %q}}}}`, filepath.Base(source), source)
	err := os.WriteFile(filepath.Join(dir, "main.tf.json"), config, 0o600)
	var out []byte
	for _, args := range [][]string{{"init", "-plugin-dir", plugins}, {"providers", "schema", "-json"}} {
		run := exec.CommandContext(ctx, "tofu", args...)
		if run.Dir, run.Env, run.Stderr = dir, []string{"HOME=" + dir}, os.Stderr; err == nil {
			out, err = run.Output()
		}
	}
	var all tfjson.ProviderSchemas
	if err := errors.Join(err, json.Unmarshal(out, &all)); err != nil {
		return nil, fmt.Errorf("tofu: %w", err)
	}
	return all.Schemas[source], nil
}
