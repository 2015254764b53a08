package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/planreview/planreview/internal/server"
)

func serveCommand() *cobra.Command {
	var (
		setup   bool
		options server.SetupOptions
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Serve reviews the pull requests of every repository that the App is installed in.
It answers POST /webhook, /healthz, /readyz and /metrics, and logs JSON to stderr.

  PLANREVIEW_APP_ID            the App's number
  PLANREVIEW_PRIVATE_KEY_FILE  the App's private key
  PLANREVIEW_WEBHOOK_SECRET    the App's webhook secret
  PLANREVIEW_LISTEN            the address to listen on (:8080)
  PLANREVIEW_DATA_DIR          where the queue, clones and settings are kept (~/.local/state/planreview)
  PLANREVIEW_DATABASE_URL      PostgreSQL, for several replicas (SQLite in the data folder)
  PLANREVIEW_GITHUB_URL        the address of an Enterprise Server (https://github.com)
  PLANREVIEW_PUBLISH           any of comment, check, inline and labels (comment,check,inline)
  PLANREVIEW_WORKERS           reviews at a time (two a core, at most 8)
  PLANREVIEW_REVIEW_TIMEOUT    the deadline of one review (5m)
  PLANREVIEW_REVIEW_MEMORY     the memory limit of one review (2GiB)
  PLANREVIEW_CACHE_SIZE        the disk that clones may take (5GiB)

--setup registers an App and writes the first three into the data folder, where serve finds them.`,
		Example: `  planreview serve --setup --org acme --url https://planreview.example.com
  planreview serve`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case setup:
				return server.Setup(cmd.Context(), options, cmd.OutOrStdout())
			case options != server.SetupOptions{}:
				return errors.New("--org and --url belong to --setup. Add it, or leave them out")
			default:
				return server.Serve(cmd.Context(), cmd.ErrOrStderr())
			}
		},
	}
	cmd.Flags().BoolVar(&setup, "setup", false, "register a GitHub App in the browser, write its settings and exit")
	cmd.Flags().StringVar(&options.Organization, "org", "", "with --setup, the `organization` that owns the App (default: your account)")
	cmd.Flags().StringVar(&options.PublicURL, "url", "", "with --setup, the `address` at which GitHub reaches this server (default: the browser's)")
	return cmd
}
