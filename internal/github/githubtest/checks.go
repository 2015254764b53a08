package githubtest

import (
	"fmt"
	"slices"
	"unicode/utf8"

	gh "github.com/google/go-github/v66/github"
)

// Check is a check run.
type Check struct {
	Name, Head, Status, Conclusion string
	Title, Summary                 string
	Annotations                    []*gh.CheckRunAnnotation

	id         int64
	externalID string
}

// Checks returns a commit's check runs, the oldest first, or all of them for "".
func (s *Server) Checks(head string) []Check {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []Check
	for _, check := range s.checks {
		if head == "" || check.Head == head {
			found = append(found, *check)
		}
	}
	return found
}

func (s *Server) routeChecks() {
	s.route("POST check-runs", "checks:write", withBody(s, func(c call, options gh.CreateCheckRunOptions) answer {
		if _, err := s.git("cat-file", "-e", options.HeadSHA+"^{commit}"); err != nil || options.Name == "" {
			return s.invalid(c, "a check needs a name and a commit, and has %q and %q", options.Name, options.HeadSHA)
		}
		check := &Check{Name: options.Name, Head: options.HeadSHA, Status: "queued", id: s.nextID(), externalID: options.GetExternalID()}
		if problem := check.apply(options); problem != "" {
			return s.invalid(c, "%s", problem)
		}
		s.checks = append(s.checks, check)
		return created(s.checkRun(check))
	}))
	s.route("PATCH check-runs/{id}", "checks:write", withBody(s, func(c call, options gh.CreateCheckRunOptions) answer {
		i := slices.IndexFunc(s.checks, func(check *Check) bool { return check.id == c.number("id") })
		if i < 0 {
			return notFound
		}
		if problem := s.checks[i].apply(options); problem != "" {
			return s.invalid(c, "%s", problem)
		}
		return ok(s.checkRun(s.checks[i]))
	}))
	s.route("GET commits/{head}/check-runs", "checks:read", func(c call) answer {
		var runs []*gh.CheckRun
		for _, check := range slices.Backward(s.checks) {
			name, latest := c.FormValue("check_name"), !slices.ContainsFunc(runs, func(run *gh.CheckRun) bool { return run.GetName() == check.Name })
			if check.Head == c.PathValue("head") && (name == "" || name == check.Name) && (latest || c.FormValue("filter") == "all") {
				runs = append(runs, s.checkRun(check))
			}
		}
		return ok(gh.ListCheckRunsResults{Total: new(len(runs)), CheckRuns: page(c, "page", runs)})
	})
}

func (s *Server) checkRun(check *Check) *gh.CheckRun {
	return &gh.CheckRun{
		ID: &check.id, Name: &check.Name, HeadSHA: &check.Head, ExternalID: &check.externalID, Status: &check.Status,
		HTMLURL: new(fmt.Sprintf("%s/%s/runs/%d", s.URL, Repository, check.id)), Output: &gh.CheckRunOutput{AnnotationsCount: new(len(check.Annotations))},
	}
}

// apply changes a check run, or says why GitHub would not.
func (check *Check) apply(options gh.CreateCheckRunOptions) string {
	if options.GetStatus() == "completed" && options.Conclusion == nil {
		return "a completed check needs a conclusion"
	}
	if output := options.Output; output != nil {
		if output.GetTitle() == "" || output.GetSummary() == "" || len(output.GetSummary()) > 65_535 || len(output.Annotations) > 50 {
			return fmt.Sprintf("the output has the title %q, %d bytes of summary and %d annotations", output.GetTitle(), len(output.GetSummary()), len(output.Annotations))
		}
		for _, a := range output.Annotations {
			if a.GetPath() == "" || a.GetStartLine() < 1 || a.GetEndLine() < a.GetStartLine() || a.GetMessage() == "" || len(a.GetMessage()) > 64_000 ||
				utf8.RuneCountInString(a.GetTitle()) > 255 || !slices.Contains([]string{"notice", "warning", "failure"}, a.GetAnnotationLevel()) {
				return "invalid annotation " + gh.Stringify(a)
			}
		}
		check.Title, check.Summary = output.GetTitle(), output.GetSummary()
		check.Annotations = slices.Concat(check.Annotations, output.Annotations)
	}
	if options.Status != nil {
		check.Status = options.GetStatus()
	}
	if options.Conclusion != nil {
		check.Status, check.Conclusion = "completed", options.GetConclusion()
	}
	return ""
}
