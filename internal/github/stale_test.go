package github

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	fake "github.com/planreview/planreview/internal/github/githubtest"
	"github.com/planreview/planreview/internal/report"
)

func TestOnlyAFindingsOwnPlanCanFixIt(t *testing.T) {
	s := newScene(t)
	with := func(p Publication, plans ...report.Plan) Publication {
		p.Report.Plans, p.Report.Targets = plans, []string{"infra", "other"}
		return p
	}
	p := with(s.found(1, 2), report.Plan{Name: "infra"})
	p.Report.Findings[0].Rule, p.Report.Findings[1].Rule = "plan/data-loss", "exposure/open"
	p.Report.Findings[0].Targets, p.Report.Findings[1].Targets = []string{"infra"}, []string{"infra"}
	s.publish(p)
	for _, plans := range [][]report.Plan{nil, {{Name: "other"}}, {{Name: "infra", Errored: true}}, {{Name: "infra", Incomplete: true}}} {
		s.publish(with(s.found(), plans...))
		s.mustInline(1, 2)
	}
	s.publish(with(s.found(), report.Plan{Name: "infra (dev.json)"}, report.Plan{Name: "infra (prod.json)"}))
	s.mustInline(-1, -2)
}

func TestARunThatWaitsOutALimitYieldsToANewerOne(t *testing.T) {
	for _, held := range []string{"GET issues/7/comments", "PATCH issues/comments"} {
		for _, refused := range []string{"nothing", "GET pulls/7"} {
			t.Run(held+" with "+refused+" refused", func(t *testing.T) {
				s := newScene(t)
				s.publish(s.found(4))
				older, first := s.found(1), s.pull.Head
				s.push()
				newer := s.found(2, 3)
				older.Run, newer.Run = 10, 11
				older.Pull = PullOf(s.Push(7, s.base, first))
				client := s.client()
				s.Intercept(fake.All(fake.Exactly(refused, fake.Fails(http.StatusNotFound)), fake.On(held, fake.Once(
					func(w http.ResponseWriter, r *http.Request, next http.Handler) {
						newer.Pull = PullOf(s.Push(7, s.base, newer.Pull.Head))
						client.Publish(t.Context(), newer)
						fake.RetryAfter(http.StatusTooManyRequests, 0)(w, r, next)
					}))))
				if !s.publish(older).Superseded {
					t.Error("it is not superseded")
				}
				s.mustComment("2 errors")
				s.mustInline(-4, 2, 3)
			})
		}
	}
}

func TestTheBumpLabelNeedsAWholeReview(t *testing.T) {
	s := newScene(t)
	for name, spoil := range map[string]func(Publication){
		"other edits": func(p Publication) { p.Report.ImageBumpOnly = false; s.publish(p) },
		"an excerpt":  func(p Publication) { p.Excerpt = true; s.publish(p) },
		"a failure":   func(p Publication) { _ = s.client().Abort(t.Context(), p, Failure, "It broke.") },
		"a cancel":    func(p Publication) { _ = s.client().Abort(t.Context(), p, Cancelled, "It was stopped.") },
	} {
		p := s.found()
		p.Report.Images, p.Report.ImageBumpOnly = make([]report.Image, 1), true
		if s.publish(p); !slices.Equal(s.Labels(7), []string{labelImageBump}) {
			t.Fatalf("a bump has the labels %v", s.Labels(7))
		}
		if spoil(p); len(s.Labels(7)) > 0 {
			t.Errorf("after %s the labels are %v", name, s.Labels(7))
		}
	}
}

func TestAnAppKnowsItsCommentsWithoutGraphQL(t *testing.T) {
	s := newScene(t)
	s.login = "deployer[bot]"
	s.Intercept(fake.On("POST /api/graphql", fake.Fails(http.StatusNotFound)))
	for _, copier := range []string{"other[bot]", "stranger"} {
		s.Comment(7, copier, marker{scope: "job", by: s.login}.String()+"A copy.")
	}
	s.Comment(7, "stranger", marker{scope: "job", by: "stranger"}.String()+"A forgery.")
	s.publish(s.found(1))
	s.publish(s.found(1))
	s.publish(s.found(1, 2))
	s.mustComment("2 errors")
	s.mustInline(1, 2)
	if posts := s.Requests("POST issues/7/comments"); len(posts) != 1 {
		t.Errorf("it posted %v", posts)
	}
}

func TestAWorkflowKnowsItsCommentWhateverUserAnswers(t *testing.T) {
	s := newScene(t)
	s.publish(s.found(1))
	for _, status := range []int{http.StatusUnauthorized, http.StatusInternalServerError} {
		s.Intercept(fake.On("GET user", fake.Fails(status)))
		s.publish(s.found(1, 2))
		s.mustComment("2 errors")
	}
}

func TestAPersonsTokenDoesNotGuessWhenUserFails(t *testing.T) {
	s := newScene(t)
	s.login = "a-user"
	p := s.found(1)
	p.Parts = []Part{PartComment}
	s.publish(p)
	s.Intercept(fake.On("GET user", fake.Fails(http.StatusInternalServerError)))
	if problems := s.client().Publish(t.Context(), p).Problems; len(problems) != 1 {
		t.Errorf("the problems are %v", problems)
	}
	s.mustComment("1 error")
}

func TestACheckEndsThoughGitHubCannotFindIt(t *testing.T) {
	missing := fake.Fails(http.StatusNotFound)
	for name, c := range map[string]struct {
		fault  fake.Middleware
		checks int
	}{"once": {fake.Once(missing), 1}, "ever": {missing, 2}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			p := s.found(1)
			if err := s.client().StartCheck(t.Context(), p.Check); err != nil {
				t.Fatal(err)
			}
			s.Intercept(fake.On("PATCH check-runs", c.fault))
			s.publish(p)
			if checks := s.Checks(""); len(checks) != c.checks || checks[c.checks-1].Conclusion != "failure" || len(checks[c.checks-1].Annotations) != 1 {
				t.Errorf("checks = %+v", checks)
			}
		})
	}
}

func TestAnErrorIsInGitHubsWords(t *testing.T) {
	s := newScene(t)
	for body, want := range map[string]string{
		`{"message": "No."}`: ": 422 No",
		`{"message": "No", "errors": ["Line is outside", {"field": "body", "code": "missing"}]}`: ": 422 No: Line is outside: body missing",
		`<html>`: ": 422 Unprocessable Entity",
	} {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, body, http.StatusUnprocessableEntity)
		})
		if _, err := s.client().Pull(t.Context(), 7); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s gives %v", body, err)
		}
	}
}
