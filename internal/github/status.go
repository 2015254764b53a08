package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// statusError is an answer that turns a request down. go-github's own error prints its list of details as a Go value.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return fmt.Sprintf("%d %s", e.status, e.message) }

// errorOf reads and closes a response that turns a request down.
func errorOf(response *http.Response) error {
	defer func() { _ = response.Body.Close() }()
	var body struct {
		Message string
		Errors  []gh.Error
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&body) // A proxy's answer is not JSON.
	words := []string{cmp.Or(body.Message, http.StatusText(response.StatusCode))}
	for _, detail := range body.Errors {
		words = append(words, cmp.Or(detail.Message, strings.TrimSpace(detail.Field+" "+detail.Code)))
	}
	return &statusError{response.StatusCode, strings.TrimSuffix(strings.Join(words, ": "), ".")}
}

// Status returns the HTTP status with which GitHub turned a request down, or 0 if that is not what the error is.
func Status(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.status
	}
	return 0
}

// Refused reports whether GitHub gave an answer that asking again at once will not change.
func Refused(err error) bool {
	status := Status(err)
	return status == http.StatusNotImplemented || status/100 == 4 && status != http.StatusUnauthorized
}

// NotFound reports a refusal that may pass, since GitHub's answers can lag behind its events and its own writes.
func NotFound(err error) bool { return Status(err) == http.StatusNotFound }
