package githubtest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const maxBodyBytes = 65_536

type pull struct {
	gh.PullRequest
	comments []*gh.IssueComment
	inline   []*gh.PullRequestComment
	labels   []*gh.Label
}

// Push opens a pull request against main, or moves its head, and returns it as an event would hold it.
// Its base.sha stays at base, however far main moves on.
func (s *Server) Push(number int, base, head string) *gh.PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pulls[number] == nil {
		s.pulls[number] = &pull{}
	}
	repository := &gh.Repository{ID: new(int64(RepositoryID)), FullName: new(Repository), Private: new(s.Private)}
	s.lastID++
	pr := gh.PullRequest{
		Number: &number, State: new("open"), UpdatedAt: &gh.Timestamp{Time: time.Unix(1_700_000_000+s.lastID, 0).UTC()},
		Base: &gh.PullRequestBranch{SHA: &base, Ref: new("main"), Repo: repository},
		Head: &gh.PullRequestBranch{SHA: &head, Ref: new("feature"), Repo: repository},
	}
	s.pulls[number].PullRequest = pr
	return &pr
}

// Close closes a pull request.
func (s *Server) Close(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[number].State = new("closed")
}

// Comment adds someone's comment.
func (s *Server) Comment(number int, login, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addComment(s.pulls[number], Grant{Login: login}, body)
}

func (s *Server) addComment(p *pull, author Grant, body string) *gh.IssueComment {
	id := s.nextID()
	address := fmt.Sprintf("%s/%s/pull/%d#issuecomment-%d", s.URL, Repository, p.GetNumber(), id)
	p.comments = append(p.comments, &gh.IssueComment{ID: &id, Body: new(strings.TrimSpace(body)), User: author.user(), HTMLURL: &address})
	return p.comments[len(p.comments)-1]
}

// Comments returns the bodies of one author's comments.
func (s *Server) Comments(number int, login string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var bodies []string
	for _, comment := range s.pulls[number].comments {
		if comment.GetUser().GetLogin() == login {
			bodies = append(bodies, comment.GetBody())
		}
	}
	return bodies
}

// Reply adds someone's answer to a comment on a line.
func (s *Server) Reply(number int, to int64, login string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[number].inline = append(s.pulls[number].inline, &gh.PullRequestComment{ID: new(s.nextID()), InReplyTo: &to, User: Grant{Login: login}.user(), Body: new("Why?")})
}

// Remark adds someone's comment on a line.
func (s *Server) Remark(number int, login, file string, line int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[number].inline = append(s.pulls[number].inline, &gh.PullRequestComment{ID: new(s.nextID()), User: Grant{Login: login}.user(), Path: &file, Line: &line, Body: &body})
}

// Inline returns the comments on lines.
func (s *Server) Inline(number int) []gh.PullRequestComment {
	s.mu.Lock()
	defer s.mu.Unlock()
	var comments []gh.PullRequestComment
	for _, comment := range s.pulls[number].inline {
		comments = append(comments, *comment)
	}
	return comments
}

// Labels returns the names of a pull request's labels.
func (s *Server) Labels(number int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, label := range s.pulls[number].labels {
		names = append(names, label.GetName())
	}
	return names
}

func (s *Server) routePulls() {
	const read, write = "pull_requests:read", "pull_requests:write"
	onPull := func(pattern, need string, handle func(call) answer) {
		s.route(pattern, need, func(c call) answer {
			if s.pullOf(c) == nil {
				return notFound
			}
			return handle(c)
		})
	}
	s.route("GET pulls", read, func(c call) answer {
		var open []gh.PullRequest
		for _, number := range slices.Sorted(maps.Keys(s.pulls)) {
			if s.pulls[number].GetState() == "open" {
				open = append(open, s.pulls[number].PullRequest)
			}
		}
		return ok(page(c, "page", open))
	})
	onPull("GET pulls/{number}", read, func(c call) answer { return ok(s.pullOf(c).PullRequest) })
	onPull("GET pulls/{number}/files", read, func(c call) answer { return ok(page(c, "page", s.files(s.pullOf(c)))) })

	onPull("GET issues/{number}/comments", read, func(c call) answer { return ok(page(c, "page", s.pullOf(c).comments)) })
	onPull("POST issues/{number}/comments", write, s.withText(func(c call, body string) answer {
		return created(s.addComment(s.pullOf(c), c.grant, body))
	}))
	s.route("PATCH issues/comments/{id}", write, s.withText(s.editComment))
	s.route("DELETE issues/comments/{id}", write, func(c call) answer { return s.editComment(c, "") })

	onPull("GET pulls/{number}/comments", read, func(c call) answer { return ok(page(c, "page", s.pullOf(c).inline)) })
	onPull("POST pulls/{number}/reviews", write, withBody(s, s.review))
	onPull("POST pulls/{number}/comments", write, withBody(s, func(c call, comment *gh.PullRequestComment) answer {
		return s.addInline(c, comment.GetCommitID(), created(comment), comment)
	}))
	s.route("PATCH pulls/comments/{id}", write, s.withText(s.editInline))
	s.route("DELETE pulls/comments/{id}", write, func(c call) answer { return s.editInline(c, "") })

	onPull("GET issues/{number}/labels", read, func(c call) answer { return ok(page(c, "page", s.pullOf(c).labels)) })
	onPull("POST issues/{number}/labels", write, withBody(s, func(c call, names []string) answer {
		for _, name := range names {
			if !slices.Contains(s.labels, name) && !c.grant.allows("issues:write") {
				return fail(http.StatusForbidden, "You do not have permission to create labels on this repository.")
			}
			s.labels = append(s.labels, name)
			s.pullOf(c).removeLabel(name)
			s.pullOf(c).labels = append(s.pullOf(c).labels, &gh.Label{Name: &name})
		}
		return ok(s.pullOf(c).labels)
	}))
	onPull("DELETE issues/{number}/labels/{name}", write, func(c call) answer {
		if !s.pullOf(c).removeLabel(c.PathValue("name")) {
			return notFound
		}
		return ok(s.pullOf(c).labels)
	})
}

func (s *Server) pullOf(c call) *pull { return s.pulls[int(c.number("number"))] }

func (p *pull) removeLabel(name string) bool {
	before := len(p.labels)
	p.labels = slices.DeleteFunc(p.labels, func(l *gh.Label) bool { return l.GetName() == name })
	return len(p.labels) < before
}

func (s *Server) withText(handle func(c call, body string) answer) func(call) answer {
	return withBody(s, func(c call, comment gh.IssueComment) answer {
		if size := len(comment.GetBody()); size == 0 || size > maxBodyBytes {
			return s.invalid(c, "the body has %d bytes", size)
		}
		return handle(c, comment.GetBody())
	})
}

// editComment deletes a comment when there is no body.
func (s *Server) editComment(c call, body string) answer {
	for _, p := range s.pulls {
		switch i := slices.IndexFunc(p.comments, func(comment *gh.IssueComment) bool { return comment.GetID() == c.number("id") }); {
		case i < 0:
		case p.comments[i].GetUser().GetLogin() != c.grant.Login:
			return s.invalid(c, "%s touches a comment by %s", c.grant.Login, p.comments[i].GetUser().GetLogin())
		case body == "":
			p.comments = slices.Delete(p.comments, i, i+1)
			return answer{status: http.StatusNoContent}
		default:
			p.comments[i].Body = new(strings.TrimSpace(body))
			return ok(p.comments[i])
		}
	}
	return notFound
}

// editInline deletes a comment when there is no body.
func (s *Server) editInline(c call, body string) answer {
	for _, p := range s.pulls {
		switch i := slices.IndexFunc(p.inline, func(comment *gh.PullRequestComment) bool { return comment.GetID() == c.number("id") }); {
		case i < 0:
		case p.inline[i].GetUser().GetLogin() != c.grant.Login:
			return s.invalid(c, "%s touches a comment by %s", c.grant.Login, p.inline[i].GetUser().GetLogin())
		case body == "":
			p.inline = slices.Delete(p.inline, i, i+1)
			return answer{status: http.StatusNoContent}
		default:
			p.inline[i].Body = &body
			return ok(p.inline[i])
		}
	}
	return notFound
}

func (s *Server) review(c call, review gh.PullRequestReviewRequest) answer {
	if review.GetEvent() != "COMMENT" || review.GetBody() == "" {
		return s.invalid(c, "a review stays pending without an event, and COMMENT needs a body")
	}
	var comments []*gh.PullRequestComment
	for _, draft := range review.Comments {
		comments = append(comments, &gh.PullRequestComment{Path: draft.Path, Line: draft.Line, Side: draft.Side, Body: draft.Body})
	}
	return s.addInline(c, review.GetCommitID(), ok(gh.PullRequestReview{ID: new(s.nextID())}), comments...)
}

// addInline adds all the comments, or none if one is outside the diff.
func (s *Server) addInline(c call, commit string, success answer, comments ...*gh.PullRequestComment) answer {
	p := s.pullOf(c)
	then := &pull{PullRequest: gh.PullRequest{Base: p.Base, Head: &gh.PullRequestBranch{SHA: &commit}}}
	files := s.files(then)
	for _, comment := range comments {
		shown := slices.ContainsFunc(files, func(file gh.CommitFile) bool {
			return file.GetFilename() == comment.GetPath() && shows(file.GetPatch(), comment.GetLine())
		})
		if size := len(comment.GetBody()); !shown || comment.GetSide() != "RIGHT" || size == 0 || size > maxBodyBytes {
			return s.invalid(c, "a comment of %d bytes on %s:%d could not be resolved", size, comment.GetPath(), comment.GetLine())
		}
	}
	for _, comment := range comments {
		comment.ID, comment.User = new(s.nextID()), c.grant.user()
	}
	p.inline = append(p.inline, comments...)
	return success
}

func (s *Server) files(p *pull) []gh.CommitFile {
	diff, _ := s.git("diff", "--no-color", "--no-ext-diff", "--no-prefix", p.GetBase().GetRef()+"..."+p.GetHead().GetSHA()) // An unknown commit has no diff.
	var files []gh.CommitFile
	for _, part := range strings.Split(diff, "\n+++ ")[1:] {
		name, patch, _ := strings.Cut(part, "\n")
		patch, _, _ = strings.Cut(patch, "\ndiff --git ")
		files = append(files, gh.CommitFile{Filename: new(strings.TrimSpace(name)), Patch: &patch})
	}
	return files
}

// shows walks a patch line by line, and reports whether it has a line of the new file.
func shows(patch string, wanted int) bool {
	at := 0
	for line := range strings.Lines(patch) {
		switch line[0] {
		case '@':
			_, _ = fmt.Sscanf(strings.Fields(line)[2], "+%d", &at) // git wrote it.
		case ' ', '+':
			if at == wanted {
				return true
			}
			at++
		}
	}
	return false
}
