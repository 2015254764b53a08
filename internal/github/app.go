package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v66/github"
)

const (
	// appPatience is short, because the App has a queue to wait in.
	appPatience = 10 * time.Second
	// maxRemembered bounds the tokens that are kept. Forgetting one costs a request.
	maxRemembered = 2000
)

// App is a GitHub App. It is safe for concurrent use.
type App struct {
	host Host
	id   int64
	key  *rsa.PrivateKey
	// own limits the requests that the App makes as itself, and limits those of each installation.
	own *rateLimit

	mu     sync.Mutex
	login  string
	limits map[int64]*rateLimit
	tokens map[Installed]*installationToken
}

// Installed is a repository in which the App is installed.
type Installed struct {
	Installation int64 `json:"installation"`
	ID           int64 `json:"id"`
	// Name is owner/name.
	Name string `json:"name"`
}

// NewApp checks the App's private key. It makes no request.
func NewApp(host Host, id int64, privateKey []byte) (*App, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(privateKey)
	if err != nil {
		return nil, errors.New("it is not an RSA private key in PEM form")
	}
	return &App{
		host: host, id: id, key: key, own: &rateLimit{patience: appPatience},
		limits: map[int64]*rateLimit{}, tokens: map[Installed]*installationToken{},
	}, nil
}

// signer returns a new transport each time, because ghinstallation writes to it while it fetches a token.
func (a *App) signer() *ghinstallation.AppsTransport {
	signer := ghinstallation.NewAppsTransportFromPrivateKey(newTransport("", nil, a.own), a.id, a.key)
	signer.BaseURL = a.host.API
	return signer
}

// Client returns a client whose token opens that one repository.
func (a *App) Client(ctx context.Context, repository Installed) (*Client, error) {
	a.mu.Lock()
	if len(a.tokens) > maxRemembered {
		clear(a.tokens)
	}
	if a.tokens[repository] == nil {
		a.tokens[repository] = &installationToken{app: a, repository: repository}
	}
	if a.limits[repository.Installation] == nil {
		a.limits[repository.Installation] = &rateLimit{patience: appPatience}
	}
	client, err := newClient(a.host, repository.Name, a.tokens[repository], a.limits[repository.Installation])
	login := a.login
	a.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if login == "" {
		app, _, err := a.host.api(a.signer()).Apps.Get(ctx, "")
		if err != nil && Status(err) == 0 {
			return nil, err
		}
		// Without the name, the client finds it out as it would under any other App's token.
		if app.GetSlug() != "" {
			login = app.GetSlug() + "[bot]"
			a.mu.Lock()
			a.login = login
			a.mu.Unlock()
		}
	}
	client.self = identity{login: login, installation: true, app: true}
	return client, nil
}

type installationToken struct {
	app        *App
	repository Installed

	mu     sync.Mutex
	source *ghinstallation.Transport
}

func (t *installationToken) Token(ctx context.Context) (string, error) {
	t.mu.Lock()
	if t.source == nil {
		t.source = ghinstallation.NewFromAppsTransport(t.app.signer(), t.repository.Installation)
		t.source.InstallationTokenOptions = &gh.InstallationTokenOptions{Repositories: []string{path.Base(t.repository.Name)}}
	}
	source := t.source
	t.mu.Unlock()
	// Asking for a token is safe to repeat, even on behalf of a write that is not.
	token, err := source.Token(context.WithValue(ctx, onceKey{}, nil))
	failure, ok := errors.AsType[*ghinstallation.HTTPError](err)
	switch {
	case !ok:
		return token, err
	case failure.RootCause != nil:
		return "", failure.RootCause
	default:
		return "", errorOf(failure.Response)
	}
}

func (t *installationToken) Renew() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.source = nil
	return true
}

const (
	maxDeliveryPages = 200
	maxAttempts      = 5
)

// Redeliver asks GitHub to send again the wanted deliveries since a time that were never acknowledged.
// It returns how many it asked for.
func (a *App) Redeliver(ctx context.Context, since time.Time, wanted func(event, action string) bool) (int, error) {
	api := a.host.api(a.signer())
	// The list has every attempt, the newest first, and a delivery's attempts share its GUID.
	attempts, acknowledged := map[string]int{}, map[string]bool{}
	var missed []*gh.HookDelivery
	page := &gh.ListCursorOptions{PerPage: pageSize}
	for range maxDeliveryPages {
		deliveries, response, err := api.Apps.ListHookDeliveries(ctx, page)
		if err != nil {
			return 0, err
		}
		for _, d := range deliveries {
			if d.DeliveredAt != nil && d.DeliveredAt.Before(since) {
				response.Cursor = ""
				break
			}
			attempts[d.GetGUID()]++
			if d.GetStatusCode()/100 == 2 {
				acknowledged[d.GetGUID()] = true
			} else if !d.GetRedelivery() && wanted(d.GetEvent(), d.GetAction()) {
				missed = append(missed, d)
			}
		}
		if page.Cursor = response.Cursor; page.Cursor == "" {
			break
		}
	}
	asked := 0
	for _, d := range missed {
		if acknowledged[d.GetGUID()] || attempts[d.GetGUID()] >= maxAttempts {
			continue
		}
		_, _, err := api.Apps.RedeliverHookDelivery(ctx, d.GetID())
		if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted || err == nil {
			asked++
		} else if !Refused(err) {
			return asked, err
		}
	}
	return asked, nil
}

// Register trades the code that ends the manifest flow for the new App's credentials.
func Register(ctx context.Context, host Host, code string) (*gh.AppConfig, error) {
	config, _, err := host.api(newTransport("", nil, &rateLimit{patience: appPatience})).Apps.CompleteAppManifest(ctx, code)
	if status := Status(err); status != 0 {
		return nil, errors.New("GitHub answered " + http.StatusText(status)) // The request's address holds the code.
	}
	if err != nil {
		return nil, errors.New("GitHub cannot be reached")
	}
	return config, nil
}
