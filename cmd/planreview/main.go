// Command planreview reviews changes to infrastructure code.
package main

import (
	"os"

	_ "github.com/planreview/planreview/internal/ballast"
	"github.com/planreview/planreview/internal/cli"
)

func main() { os.Exit(cli.Main()) }
