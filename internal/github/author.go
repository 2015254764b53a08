package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const actionsBot = "github-actions[bot]"

// identity is what a client has learnt of whose token it has.
type identity struct {
	// login is the author of what the client posts, or "" until that is known.
	login string
	// presumed is set while login rests only on a comment's own word. disproved holds those that turned out wrong.
	presumed  bool
	disproved []string
	// installation is set once the token is known not to be a user's, and app if it is not a workflow's either.
	installation, app bool
	// userErr is the failure of GET /user, which is not worth waiting for twice.
	userErr error
	// nameless is set once GraphQL has failed to name the bot.
	nameless bool
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

// wrote reports whether a comment's author is this client, since anyone can paste a marker.
// It asks GitHub only as much as it takes to tell.
func (c *Client) wrote(ctx context.Context, login string, mark marker) (bool, error) {
	self := &c.self
	if self.login == "" && !self.installation && self.userErr == nil {
		c.learnUser(ctx)
	}
	switch {
	case self.login != "" && !self.presumed:
	case slices.Contains(self.disproved, login):
		return false, nil
	case login == actionsBot:
		return !self.app, nil
	case !isBot(login) && self.userErr != nil:
		return false, fmt.Errorf("cannot tell whose token this is: %w", self.userErr)
	case !isBot(login):
		return false, nil
	case self.login == "":
		if err := c.learnBot(ctx); err != nil {
			return false, fmt.Errorf("cannot tell whose token this is: %w", err)
		}
		// A copy names another author than its own, and no person can post as a bot.
		if self.nameless && mark.by == login {
			self.login, self.presumed = login, true
		}
	}
	return strings.EqualFold(login, self.login), nil
}

func (c *Client) learnUser(ctx context.Context) {
	switch user, _, err := c.api.Users.Get(ctx, ""); {
	case err == nil:
		c.self.login = user.GetLogin()
	case Refused(err), Status(err) == http.StatusUnauthorized: // The same token has just listed the comments.
		c.self.installation = true
		c.log("GET /user is closed to this token, as it is to any workflow's, so only a bot's comment can be its own")
	default:
		c.self.userErr = err
	}
}

// learnBot finds the App behind an installation token, which only GraphQL tells.
func (c *Client) learnBot(ctx context.Context) error {
	if c.self.nameless {
		return nil
	}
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
	if login := answer.Data.Viewer.Login; login != "" {
		c.self.login = strings.TrimSuffix(login, "[bot]") + "[bot]"
	} else {
		c.self.nameless = true
		c.log("GraphQL does not say whose token this is, so a bot's comment is its own only if its marker names that bot")
	}
	return nil
}

// learnFromPost takes the client's name from a comment that it has just posted.
// It reports whether the comment must say that name, for the next run to know it by.
func (c *Client) learnFromPost(ctx context.Context, login string) (sign bool) {
	if c.self.login != "" && !c.self.presumed || !isBot(login) || login == actionsBot {
		return false
	}
	if c.learnBot(ctx) != nil {
		c.self.nameless = true
	}
	c.self.login, c.self.presumed = login, false
	return c.self.nameless
}

// signature is what a marker says of its author.
func (i *identity) signature() string {
	if i.nameless {
		return i.login
	}
	return ""
}

// disown drops the presumption that an author is this client, and reports whether there was one.
func (i *identity) disown(login string) bool {
	if i.login != "" && !i.presumed {
		return false
	}
	i.login, i.presumed, i.disproved = "", false, append(i.disproved, login)
	return true
}
