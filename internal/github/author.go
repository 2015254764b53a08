package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

const actionsBot = "github-actions[bot]"

// wrote reports whether a comment's author is this client, since anyone can paste a marker.
// It asks GitHub only as much as it takes to tell.
func (c *Client) wrote(ctx context.Context, author *gh.User) (bool, error) {
	if c.login == "" && !c.installation {
		user, _, err := c.api.Users.Get(ctx, "")
		if err != nil && !Refused(err) {
			return false, fmt.Errorf("cannot tell whose token this is: %w", err)
		}
		if c.login, c.installation = user.GetLogin(), err != nil; c.installation {
			c.log("GET /user is closed to this token, as it is to any workflow's, so only a bot's comment can be its own")
		}
	}
	login := author.GetLogin()
	switch {
	case c.login != "":
	case login == actionsBot:
		return true, nil
	case !strings.HasSuffix(login, "[bot]"):
		return false, nil
	default:
		if err := c.learnBot(ctx); err != nil {
			return false, fmt.Errorf("cannot tell whose token this is: %w", err)
		}
	}
	return strings.EqualFold(login, c.login), nil
}

// learnBot finds the App behind an installation token, which only GraphQL tells.
func (c *Client) learnBot(ctx context.Context) error {
	address := strings.TrimSuffix(c.host.API, "/v3") + "/graphql"
	request, err := c.api.NewRequest(http.MethodPost, address, map[string]string{"query": "query { viewer { login } }"})
	if err != nil {
		return err
	}
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	if _, err := c.api.Do(ctx, request, &answer); err != nil && !Refused(err) {
		return err
	}
	if c.login = strings.TrimSuffix(answer.Data.Viewer.Login, "[bot]") + "[bot]"; answer.Data.Viewer.Login == "" {
		c.login = actionsBot
		c.log("GraphQL does not say whose token this is, so it is taken to be %s's", actionsBot)
	}
	return nil
}
