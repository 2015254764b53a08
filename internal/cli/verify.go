package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/planreview/planreview/internal/action"
	"github.com/planreview/planreview/internal/render"
	"github.com/planreview/planreview/internal/review"
	"github.com/planreview/planreview/internal/tree"
	"github.com/planreview/planreview/internal/verify"
)

// verification is the flags of verify.
type verification struct {
	verify.Options
	revisions review.Revisions
	dir       string
	targets   []string
	format    render.Format
	github    bool
}

var verifyFormats = map[render.Format]func(*verify.Result) string{
	render.FormatText: (*verify.Result).Text, render.FormatMarkdown: (*verify.Result).Markdown, render.FormatJSON: (*verify.Result).JSON,
}

func verifyCommand() *cobra.Command {
	v := verification{format: render.FormatText}
	cmd := &cobra.Command{
		Use:   "verify [KIND/NAME...]",
		Short: "After a merge, wait until the cluster serves what changed",
		Long: `Verify waits until the objects that a change creates or updates have that change and are ready: workloads
have rolled out its images, and routes have addresses and ready backends. It only reads from the cluster.

Exit status: 0 all is ready, 1 something is not at --timeout, 2 it could not do its job.`,
		Example: `  planreview verify --base HEAD^ --target k8s/overlays/prod
  planreview verify ingress/web deploy/api -n shop --timeout 2m`,
		RunE: v.run,
	}
	registerRevisions(cmd, &v.revisions)
	cmd.Flag("head").Usage = "wait for this `revision` (default: the working tree)"
	flags := cmd.Flags()
	flags.StringVarP(&v.dir, "directory", "C", ".", "a `folder` in the repository")
	flags.StringArrayVar(&v.targets, "target", nil, "the `path` of an overlay, chart or folder of manifests, or of a folder of them (repeatable)")
	flags.StringVar(&v.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&v.Context, "context", "", "the `name` of the kubeconfig's context (default: its current one)")
	flags.StringVarP(&v.Namespace, "namespace", "n", "", "the `name` of the namespace for objects that have none (default: the context's)")
	flags.DurationVar(&v.Timeout, "timeout", 10*time.Minute, "how long to wait")
	flags.BoolVar(&v.github, "github", false, "in GitHub Actions, take the change from the event and comment on its pull request")
	flags.Var(choice[render.Format]{&v.format, func(name string) (render.Format, error) {
		if verifyFormats[render.Format(name)] == nil {
			return "", errors.New("use text, markdown or json")
		}
		return render.Format(name), nil
	}}, "format", "output format: text, markdown, json")
	complete(cmd, "format", "text", "markdown", "json")
	return cmd
}

func (v *verification) run(cmd *cobra.Command, objects []string) (err error) {
	ctx, plan := cmd.Context(), &verify.Plan{}
	if v.Timeout <= 0 {
		return errors.New("`--timeout` must be more than 0, as in 5m")
	}
	for _, object := range objects {
		if err := plan.AddObject(object); err != nil {
			return err
		}
	}
	var merge *action.Merge
	if v.github {
		if merge, err = action.FindMerge(ctx, cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	if len(objects) == 0 || len(v.targets) > 0 || v.revisions != (review.Revisions{}) {
		if err := v.addChange(ctx, plan, merge); err != nil {
			return err
		}
	}
	progress := &verify.Progress{Out: cmd.ErrOrStderr()}
	if isTerminal(progress.Out) {
		progress.Width = func() int {
			width, _, _ := term.GetSize(int(os.Stderr.Fd())) // It is 0 when the terminal does not say.
			return cmp.Or(max(width, 0), 80)
		}
	}
	v.Progress = progress.Update
	result, err := verify.Wait(ctx, plan, v.Options)
	if progress.Clear(); err != nil {
		return err
	}
	if err = say(cmd, verifyFormats[v.format](result)); merge != nil {
		endpoints, _ := json.Marshal(result.Endpoints()) // Strings always encode.
		outputs := map[string]string{"ready": strconv.FormatBool(result.Ready), "endpoints": string(endpoints)}
		err = errors.Join(err, merge.Publish(ctx, strings.Join(append(append(objects, v.targets...), v.Context), ","), result.Markdown(), plan.Empty(), outputs))
	}
	if err == nil && !result.Ready {
		return errFindings
	}
	return err
}

func (v *verification) addChange(ctx context.Context, plan *verify.Plan, merge *action.Merge) error {
	repo, err := tree.Open(ctx, v.dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	if merge != nil {
		if v.revisions, err = merge.Change(ctx, v.dir, v.revisions); err != nil {
			return err
		}
	}
	all, err := review.Deployments(ctx, repo, v.revisions, v.targets, review.Options{})
	var changed []string
	for _, d := range all {
		if plan.AddChange(d); len(d.Changes) > 0 {
			changed = append(changed, review.DeployedName(d.TargetRef))
		}
	}
	if len(v.targets) == 0 && len(changed) > 1 {
		return fmt.Errorf("the change alters %s, which may go to different clusters. Choose with `--target`, or take all with `--target .`", strings.Join(changed, ", "))
	}
	return err
}
