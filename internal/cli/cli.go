// Package cli is the command line: flags, input, output and exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/planreview/planreview/internal/format/all"
	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/review"
	"github.com/planreview/planreview/internal/server"
)

// The exit statuses.
const (
	exitPass     = 0
	exitFindings = 1
	exitTrouble  = 2
)

// errFindings ends a command that did its job and has already said what it found.
var errFindings = errors.New("findings at or above the threshold")

// Main runs the program and returns its exit status.
func Main() (status int) {
	review.ServeIfWorker(all.Formats)
	server.ReviewIfChild()
	defer func() {
		if cause := recover(); cause != nil {
			// The value could quote a secret.
			fmt.Fprintf(os.Stderr, "planreview: an internal error (%T) stopped the run. Please report it.\n", cause)
			status = exitTrouble
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	err := rootCommand().ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitPass
	case errors.Is(err, errFindings):
		return exitFindings
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "planreview: interrupted.")
	default:
		fmt.Fprint(os.Stderr, printable(render.FormatText, fmt.Sprintf("planreview: %v.\n", err)))
	}
	return exitTrouble
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "planreview",
		Short: "Review a change to Terraform, kustomize, Helm or Nomad code",
		Long: `planreview reviews a change to infrastructure code and says what it will do and what it breaks.
It needs no configuration, credentials, cluster or network.

Exit status: 0 nothing at or above --fail-on, 1 something is, 2 it could not do its job.`,
		Example: `  planreview review    # this branch and its uncommitted edits, against the default branch
  planreview lint k8s  # everything under k8s as it stands`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Version = versionLine()
	root.SetVersionTemplate("{{.Version}}")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. See `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		reviewCommand(),
		lintCommand(),
		redactCommand(),
		actionCommand(),
		serveCommand(),
		verifyCommand(),
		rulesCommand(),
		explainCommand(),
		testCommand(),
		inputCommand(),
		schemaCommand(),
		versionCommand(),
	)
	return root
}
