package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const (
	// maxBody is the largest event that GitHub sends.
	maxBody = 25 << 20
	// Until its signature is checked, a body could be anyone's, so only a few large ones are held at once.
	largeBody      = 256 << 10
	maxLargeBodies = 4
	// maxDrain is the most that is read, and dropped, of a body that has been turned down.
	maxDrain = 4 * maxBody
)

// receipt is the answer to a delivery, and its label in the metrics.
type receipt struct {
	status int
	result string
}

func (s *server) webhook(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	answer := s.receive(w, r)
	drain(r)
	http.Error(w, answer.result, answer.status)
	s.metrics.deliveries.WithLabelValues(answer.result).Inc()
	s.metrics.acknowledgement.Observe(time.Since(began).Seconds())
}

// drain reads what is left of a body. A client that sends it all before it reads would otherwise see a reset, and no answer.
func drain(r *http.Request) {
	waits := r.ContentLength > 0 && r.Header.Get("Expect") != ""
	if !waits && r.ContentLength <= maxDrain {
		_, _ = io.CopyN(io.Discard, r.Body, maxDrain) // The server's read timeout bounds the time.
	}
}

func (s *server) receive(w http.ResponseWriter, r *http.Request) receipt {
	tooLarge, unsigned := receipt{http.StatusRequestEntityTooLarge, "too_large"}, receipt{http.StatusUnauthorized, "bad_signature"}
	signature := r.Header.Get(gh.SHA256SignatureHeader)
	switch {
	case r.ContentLength > maxBody:
		return tooLarge
	case !strings.HasPrefix(signature, "sha256="):
		return unsigned
	case r.ContentLength < 0 || r.ContentLength > largeBody:
		select {
		case s.largeBodies <- struct{}{}:
			defer func() { <-s.largeBodies }()
		case <-time.After(storeDeadline):
			return receipt{http.StatusServiceUnavailable, "busy"}
		}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return tooLarge
	}
	if err != nil || gh.ValidateSignature(signature, body, []byte(s.secret)) != nil {
		s.log.Warn("a delivery has the wrong signature. If it is GitHub's, PLANREVIEW_WEBHOOK_SECRET is not the App's")
		return unsigned
	}

	event, delivery := gh.WebHookType(r), cmp.Or(gh.DeliveryID(r), signature)
	if !handled(event, "") {
		return receipt{http.StatusOK, "ignored"}
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		s.log.Warn("a delivery is not the JSON of its event", "delivery", delivery, "event", event, "error", err)
		return receipt{http.StatusBadRequest, "malformed"}
	}
	job := p.job(event, delivery)
	if job == nil {
		return receipt{http.StatusOK, "ignored"}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeDeadline)
	defer cancel()
	duplicate, err := s.inbox.put(ctx, job)
	switch {
	case err != nil:
		s.log.Error("cannot store a delivery", "delivery", delivery, "error", err)
		return receipt{http.StatusServiceUnavailable, "not_stored"}
	case duplicate:
		return receipt{http.StatusAccepted, "duplicate"}
	default:
		s.log.Info("stored a delivery", "delivery", delivery, "event", event, "action", p.Action, "repository", p.Repository.FullName)
		return receipt{http.StatusAccepted, "stored"}
	}
}
