// Package github reads pull requests and publishes reports. The Action and the App share it.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// PublicURL is the address of github.com.
const PublicURL = "https://github.com"

// Host is one GitHub. Neither address ends in a slash.
type Host struct{ Web, API string }

// ParseHost checks the addresses of a GitHub. Without an API address, any host but github.com and ghe.com
// has the layout of Enterprise Server.
func ParseHost(web, api string) (Host, error) {
	h := Host{Web: strings.TrimRight(web, "/"), API: strings.TrimRight(api, "/")}
	if h.API == "" {
		h.API = h.Web + "/api/v3"
		if name, ok := strings.CutPrefix(h.Web, "https://"); ok && (h.Web == PublicURL || strings.HasSuffix(name, ".ghe.com")) {
			h.API = "https://api." + name
		}
	}
	for _, address := range []string{h.Web, h.API} {
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.User != nil || (u.Scheme != "https" && u.Scheme != "http") {
			return Host{}, errors.New("it must be an address such as https://github.example.com, without credentials")
		}
	}
	return h, nil
}

func (h Host) base() *url.URL {
	base, _ := url.Parse(h.API + "/") // ParseHost has checked it.
	return base
}

func (h Host) api(transport http.RoundTripper) *gh.Client {
	client := gh.NewClient(&http.Client{Transport: transport})
	client.BaseURL, client.UserAgent = h.base(), "planreview"
	return client
}

// Credentials sign requests.
type Credentials interface {
	Token(ctx context.Context) (string, error)
	// Renew forgets a token that GitHub has rejected, and reports whether there is another to be had.
	Renew() bool
}

// Token is a fixed token, such as a workflow's.
type Token string

// Token implements Credentials.
func (t Token) Token(context.Context) (string, error) { return string(t), nil }

// Renew implements Credentials.
func (Token) Renew() bool { return false }

// Client works on one repository. It makes one request at a time, and is not safe for concurrent use.
type Client struct {
	// Log, when set, hears of each fallback that the client takes.
	Log func(message string)

	host        Host
	owner, name string
	credentials Credentials
	api         *gh.Client
	self        identity
}

// jobPatience is the longest that a workflow's job waits for a rate limit to end.
const jobPatience = 5 * time.Minute

// NewClient returns a client for a repository, given as owner/name.
func NewClient(host Host, repository string, token Token) (*Client, error) {
	return newClient(host, repository, token, &rateLimit{patience: jobPatience})
}

func newClient(host Host, repository string, credentials Credentials, limit *rateLimit) (*Client, error) {
	owner, name, _ := strings.Cut(repository, "/")
	if owner == "" || name == "" || strings.ContainsAny(name, "/?#%") || strings.ContainsAny(owner, "?#%") {
		return nil, fmt.Errorf("%q is not a repository's owner/name", repository)
	}
	return &Client{host: host, owner: owner, name: name, credentials: credentials, api: host.api(newTransport(host.base().Host, credentials, limit))}, nil
}

// URL returns the address of the repository's web page.
func (c *Client) URL() string { return c.host.Web + "/" + c.owner + "/" + c.name }

func (c *Client) log(format string, args ...any) {
	if c.Log != nil {
		c.Log(fmt.Sprintf(format, args...))
	}
}

const pageSize = 100

// allPages follows a list's Link headers to its end.
func allPages[T any](list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for page := (gh.ListOptions{PerPage: pageSize}); ; {
		items, response, err := list(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if response.NextPage <= page.Page {
			return all, nil
		}
		page.Page = response.NextPage
	}
}
