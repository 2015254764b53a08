package server_test

import (
	"strings"
	"testing"

	fake "github.com/planreview/planreview/internal/github/githubtest"
)

func TestTakesPlansFromArtifacts(t *testing.T) {
	t.Parallel()
	const database = "resource \"aws_db_instance\" \"orders\" {\n  storage_encrypted = true\n}\n"
	w := newWorld(t)
	p := w.start()
	older := w.Commit(w.base, "infra/dev/main.tf", database)
	head := w.Commit(older, "infra/prod/main.tf", database)
	completed := func(repository int64, commit, name string, files map[string]string) {
		w.deliver("workflow_run", fake.Event{"action": "completed", "workflow_run": w.Upload(repository, commit, name, files)})
		p.settle()
	}
	w.deliver("pull_request", w.pushEvent(7, head))
	completed(fake.RepositoryID, older, "planreview-plan-old", map[string]string{"plan.json": fake.Plan})
	completed(999, head, "planreview-plan-stranger", map[string]string{"plan.json": fake.Plan})
	completed(fake.RepositoryID, head, "planreview-plan", map[string]string{"infra/prod/plan.json": fake.Plan})
	w.mustComment(7, "1 error", "1 replaced", "infra/prod/main.tf")

	// Whatever else an artifact holds costs only itself.
	completed(fake.RepositoryID, head, "planreview-plan-odd", map[string]string{"../../outside.json": "{", "tfplan": "PK"})
	completed(fake.RepositoryID, head, "planreview-plan-binary", map[string]string{"tfplan": "PK"})
	completed(fake.RepositoryID, head, "planreview-plan-gone", nil)
	w.mustComment(7, "1 replaced", "cut off", "holds no `.json` file", "has expired")

	// A re-run's artifact takes the place of the one with its name.
	completed(fake.RepositoryID, head, "planreview-plan", map[string]string{"infra/prod/plan.json": strings.Replace(fake.Plan, `"delete", "create"`, `"update"`, 1)})
	w.mustComment(7, "No findings", "1 updated")
}
