// Command planreview reviews changes to infrastructure code.
package main

import (
	"os"

	"github.com/planreview/planreview/internal/cli"
)

func main() { os.Exit(cli.Main()) }
