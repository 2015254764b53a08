package github

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
)

// marker is the hidden first line by which planreview knows its own comments:
//
//	<!-- planreview:v1 head=4be1c07…&scope=app -->
//
// Comments outlive releases. Readers accept any version and ignore keys that they do not know,
// so add keys freely, and never change what one means.
type marker struct {
	scope string
	// head is the commit that a summary is about, and run orders the workflow runs that write it.
	head string
	run  int64
	// labels are those that a summary's review asks for.
	labels []string
	// finding is the fingerprint of an inline comment's finding, with its rule's family and its first target.
	finding, family, target string
	fixed                   bool
	// plans are those that an inline comment's finding may rest on.
	plans []string
	// by is the bot that wrote a summary, where GitHub would not tell that bot its own name.
	by string
}

const (
	markerVersion = 1
	maxScopeBytes = 120
)

var markerLine = regexp.MustCompile(`^<!-- planreview:v[0-9]+ (\S*) -->\r?(?:\n|$)`)

// shortScope keeps a marker within the room that render.CommentBudget leaves for it.
func shortScope(scope string) string {
	if len(scope) <= maxScopeBytes {
		return scope
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(scope)))
}

// supersedes reports whether a summary is from a later run of the same job, on another commit.
func (m marker) supersedes(other marker) bool {
	return m.scope == other.scope && m.head != other.head && other.run != 0 && m.run > other.run
}

func (m marker) String() string {
	values := url.Values{"scope": {m.scope}, "label": m.labels, "plan": m.plans}
	for key, value := range map[string]string{"head": m.head, "finding": m.finding, "family": m.family, "target": m.target, "by": m.by} {
		if value != "" {
			values.Set(key, value)
		}
	}
	if m.run != 0 {
		values.Set("run", strconv.FormatInt(m.run, 10))
	}
	if m.fixed {
		values.Set("state", "fixed")
	}
	return fmt.Sprintf("<!-- planreview:v%d %s -->\n", markerVersion, values.Encode())
}

// parseMarker splits a comment into its marker and the rest. A marker further down is a quotation.
func parseMarker(body string) (m marker, rest string, ok bool) {
	match := markerLine.FindStringSubmatch(body)
	if match == nil {
		return m, body, false
	}
	values, err := url.ParseQuery(match[1])
	m = marker{
		scope: values.Get("scope"), head: values.Get("head"), labels: values["label"], plans: values["plan"], by: values.Get("by"),
		finding: values.Get("finding"), family: values.Get("family"), target: values.Get("target"), fixed: values.Get("state") == "fixed",
	}
	m.run, _ = strconv.ParseInt(values.Get("run"), 10, 64) // Absent means unordered.
	return m, body[len(match[0]):], err == nil
}
