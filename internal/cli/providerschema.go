package cli

import (
	"fmt"
	"io"
	"os"

	tfschemas "github.com/planreview/planreview/internal/format/terraform/schemas"
	"github.com/planreview/planreview/internal/source"
)

const providerSchemaUsage = "check Terraform against the schemas in this `file`, from \"tofu providers schema -json\" (repeatable)"

const maxSchemaSize = 256 << 20

// providerSchemas is a flag that reads its files at once, so that a bad one is an error of usage.
type providerSchemas [][]byte

func (*providerSchemas) String() string { return "" }
func (*providerSchemas) Type() string   { return "file" }

func (p *providerSchemas) Set(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // It is only read.
	document, err := io.ReadAll(io.LimitReader(file, maxSchemaSize+1))
	if err != nil {
		return err
	} else if len(document) > maxSchemaSize {
		return fmt.Errorf("it is larger than %d MB. Give one file for each provider", maxSchemaSize>>20)
	}
	document = source.Decode(document)
	*p = append(*p, document)
	return tfschemas.Set{}.Add(document)
}
