package githubtest

import (
	"archive/zip"
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v66/github"
)

// The one App.
const (
	AppID          = 77
	InstallationID = 88
	AppBot         = "planreview-test[bot]"
	WebhookSecret  = "a-made-up-webhook-secret" //nolint:gosec // It is made up.
	// ManifestCode ends the manifest flow.
	ManifestCode = "a180b1a3d263c81b"
	// Maintainer is the one user who may push.
	Maintainer = "maintainer"
)

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// AppKey returns the App's private key as GitHub hands it out.
func AppKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// App is the fake with the App installed.
type App struct {
	*Server
	hook       string
	deliveries []gh.HookDelivery
	bodies     map[string][]byte
	artifacts  []artifact
}

type artifact struct {
	gh.Artifact
	run gh.WorkflowRun
	// zip is nil once it has expired.
	zip []byte
}

// InstallApp adds the App's endpoints.
func (s *Server) InstallApp() *App {
	a := &App{Server: s, bodies: map[string][]byte{}}
	a.asApp("GET /api/v3/app", func(call) answer { return ok(gh.App{Slug: new(strings.TrimSuffix(AppBot, "[bot]"))}) })
	a.asApp("POST /api/v3/app/installations/{id}/access_tokens", withBody(s, func(c call, options gh.InstallationTokenOptions) answer {
		if c.number("id") != InstallationID {
			return notFound
		}
		if !slices.Equal(options.Repositories, []string{path.Base(Repository)}) {
			return s.invalid(c, "the token is not narrowed to the one repository")
		}
		return created(gh.InstallationToken{Token: new(s.issue(Writer(AppBot))), ExpiresAt: &gh.Timestamp{Time: time.Now().Add(time.Hour)}})
	}))
	a.asApp("GET /api/v3/app/hook/deliveries", func(c call) answer {
		newestFirst := slices.Clone(a.deliveries)
		slices.Reverse(newestFirst)
		return ok(page(c, "cursor", newestFirst))
	})
	a.asApp("POST /api/v3/app/hook/deliveries/{id}/attempts", func(c call) answer {
		i := slices.IndexFunc(a.deliveries, func(d gh.HookDelivery) bool { return d.GetID() == c.number("id") })
		if i < 0 {
			return notFound
		}
		go a.send(a.hook, a.deliveries[i].GetEvent(), a.deliveries[i].GetGUID(), true)
		return answer{http.StatusAccepted, struct{}{}}
	})
	s.open("POST /api/v3/app-manifests/{code}/conversions", func(c call) answer {
		if c.PathValue("code") != ManifestCode {
			return notFound
		}
		return created(gh.AppConfig{ID: new(int64(AppID)), HTMLURL: new(s.URL + "/github-apps/planreview-test"), PEM: new(string(AppKey())), WebhookSecret: new(WebhookSecret)})
	})
	s.route("GET collaborators/{user}/permission", "", func(c call) answer {
		if c.PathValue("user") == Maintainer {
			return ok(gh.RepositoryPermissionLevel{Permission: new("write")})
		}
		return ok(gh.RepositoryPermissionLevel{Permission: new("read")})
	})
	a.routeArtifacts()
	return a
}

// asApp serves an endpoint that takes the App's own signed token.
func (a *App) asApp(pattern string, handle func(call) answer) {
	a.open(pattern, func(c call) answer {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer "), &claims,
			func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
		if err != nil || claims.Issuer != strconv.Itoa(AppID) || claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute {
			return fail(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
		return handle(c)
	})
}

// Hook sets the address that events go to. With "" every delivery fails.
func (a *App) Hook(address string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hook = address
}

// Event is a payload without the repository and the installation.
type Event map[string]any

// Deliver sends an event, and returns the status of the answer, or 0 if there is none.
// An empty GUID stands for a new one, and an empty address for the hook's.
func (a *App) Deliver(address, guid, name string, event Event) int {
	event["installation"] = gh.Installation{ID: new(int64(InstallationID))}
	event["repository"] = gh.Repository{ID: new(int64(RepositoryID)), FullName: new(Repository)}
	body, err := json.Marshal(event)
	if err != nil {
		a.t.Error(err)
	}
	if guid == "" {
		guid = rand.Text()
	}
	a.mu.Lock()
	a.bodies[guid] = body
	if address == "" {
		address = a.hook
	}
	a.mu.Unlock()
	return a.send(address, name, guid, false)
}

// Sign returns the signature of a body.
func Sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func (a *App) send(address, name, guid string, again bool) (status int) {
	a.mu.Lock()
	body := a.bodies[guid]
	a.mu.Unlock()
	if request, err := http.NewRequestWithContext(a.t.Context(), http.MethodPost, address, bytes.NewReader(body)); err == nil {
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "X-Github-Event": {name}, "X-Github-Delivery": {guid}, "X-Hub-Signature-256": {Sign(WebhookSecret, body)},
		}
		if response, err := http.DefaultClient.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
			status = response.StatusCode
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.deliveries = append(a.deliveries, gh.HookDelivery{
		ID: new(a.nextID()), GUID: &guid, Event: &name, StatusCode: &status, Redelivery: &again, DeliveredAt: &gh.Timestamp{Time: time.Now()},
	})
	return status
}

// Upload adds a workflow run for a commit in some repository, with one artifact. Without files, it has expired.
func (a *App) Upload(repository int64, head, name string, files map[string]string) *gh.WorkflowRun {
	a.t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range files {
		file, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(file, text)
		}
		if err != nil {
			a.t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		a.t.Fatal(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	uploaded := artifact{
		Artifact: gh.Artifact{ID: new(a.nextID()), Name: &name},
		run:      gh.WorkflowRun{ID: new(a.nextID()), HeadSHA: &head, HeadRepository: &gh.Repository{ID: &repository}},
	}
	if files != nil {
		uploaded.zip = data.Bytes()
	}
	a.artifacts = append(a.artifacts, uploaded)
	return &uploaded.run
}

func (a *App) routeArtifacts() {
	a.route("GET actions/runs", "actions:read", func(c call) answer {
		var runs []*gh.WorkflowRun
		for _, uploaded := range a.artifacts {
			if uploaded.run.GetHeadSHA() == c.FormValue("head_sha") {
				runs = append(runs, &uploaded.run)
			}
		}
		return ok(gh.WorkflowRuns{WorkflowRuns: page(c, "page", runs)})
	})
	a.route("GET actions/runs/{id}/artifacts", "actions:read", func(c call) answer {
		var found []*gh.Artifact
		for _, uploaded := range a.artifacts {
			if uploaded.run.GetID() == c.number("id") {
				found = append(found, &uploaded.Artifact)
			}
		}
		return ok(gh.ArtifactList{Artifacts: page(c, "page", found)})
	})
	a.route("GET actions/artifacts/{id}/zip", "actions:read", func(c call) answer {
		if a.zipOf(c.number("id")) == nil {
			return fail(http.StatusGone, "Artifact has expired")
		}
		c.header.Set("Location", a.URL+"/storage/"+c.PathValue("id"))
		return answer{status: http.StatusFound}
	})
	a.mux.HandleFunc("GET /storage/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			a.t.Error("the token was sent to the artifacts' storage")
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		_, _ = w.Write(a.zipOf(call{Request: r}.number("id")))
	})
}

func (a *App) zipOf(id int64) []byte {
	if i := slices.IndexFunc(a.artifacts, func(uploaded artifact) bool { return uploaded.GetID() == id }); i >= 0 {
		return a.artifacts[i].zip
	}
	return nil
}
