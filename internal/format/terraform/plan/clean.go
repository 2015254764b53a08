package plan

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/planreview/planreview/internal/diff"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/secret"
)

// cleaner decodes a plan's values with a marker in place of each secret, declared or recognised.
type cleaner struct {
	*sensitive
	marking func(string) string
	// keepNulls is for output that must keep the plan's own shape.
	keepNulls bool
	// texts remembers each result, since a plan repeats most of its strings.
	texts     map[[2]string]string
	keys      map[string]string
	embedding int
	// attributes holds those of the resource at hand.
	attributes map[string]attribute
}

type attribute struct {
	raw   string
	value any
}

func newCleaner(s *sensitive) *cleaner {
	return &cleaner{sensitive: s, marking: s.masker.Marking(), texts: map[[2]string]string{}, keys: map[string]string{}, attributes: map[string]attribute{}}
}

// twin returns a cleaner that knows the same secrets, for another goroutine.
func (c *cleaner) twin() *cleaner {
	other := newCleaner(c.sensitive)
	other.marking = c.marking
	return other
}

// bodies returns a resource's attributes before and after. A side that does not exist is nil.
func (c *cleaner) bodies(e *entry) (before, after map[string]any) {
	beforeMask, afterMask := e.masks()
	unknown := parseMask(e.unknown)
	clear(c.attributes)
	// Most attributes stay as they are, and both sides can share those, unless unknowns are about to be written into them.
	decode := func(raw string, m mask) map[string]any {
		value := gjson.Parse(raw)
		if !value.IsObject() {
			return nil
		}
		fields := make(map[string]any, len(c.attributes))
		for key, inner := range value.All() {
			if inner.Type == gjson.Null {
				continue
			}
			known, shared := c.attributes[key.Str]
			if _, vague := unknown.parts[key.Str]; !shared || vague || known.raw != inner.Raw || e.beforeMask != e.afterMask || readsNeighbours(key.Str) {
				known = attribute{inner.Raw, c.field(value, key.Str, inner, m.part(key.Str))}
				c.attributes[key.Str] = known
			}
			fields[c.key(key.Str)] = known.value
		}
		return fields
	}
	before, after = decode(e.before, beforeMask), decode(e.after, afterMask)
	if unknown.all {
		unknown = mask{parts: map[string]mask{"id": unknown}}
		for name := range before {
			unknown.parts[name] = mask{all: true}
		}
	}
	if after == nil && len(unknown.parts) > 0 {
		after = map[string]any{}
	}
	withUnknowns(after, unknown)
	return before, after
}

// body keeps the names of a resource's attributes even when all of it is sensitive, since they come from its schema.
func (c *cleaner) body(value gjson.Result, m mask) map[string]any {
	if !value.IsObject() {
		return nil
	}
	return c.object(value, m)
}

// value decodes one value, which stands under the given name.
func (c *cleaner) value(value gjson.Result, m mask, name string) any {
	switch {
	case value.Type == gjson.Null:
		return nil
	case m.all && value.Raw == `""`:
		return ""
	case m.all:
		if value.Type == gjson.String {
			return c.masker.Marker(value.Str)
		}
		return c.masker.Marker(value.Get("@ugly").Raw)
	case value.Type == gjson.String:
		return c.text(name, value.Str)
	case value.Type == gjson.Number:
		if len(value.Raw) > minWord && c.hideWords(c.marking(value.Raw)) != value.Raw {
			return c.masker.Marker(value.Raw)
		}
		return json.Number(value.Raw)
	case value.IsObject():
		return c.object(value, m)
	case value.IsArray():
		return c.list(value, m, name)
	default:
		return value.Bool()
	}
}

func (c *cleaner) object(value gjson.Result, m mask) map[string]any {
	fields := map[string]any{}
	for key, inner := range value.All() {
		if inner.Type == gjson.Null && !c.keepNulls {
			continue
		}
		fields[c.key(key.Str)] = c.field(value, key.Str, inner, m.part(key.Str))
	}
	return fields
}

func (c *cleaner) field(object gjson.Result, name string, value gjson.Result, m mask) any {
	if (name == "value" || name == "Value") && value.Type == gjson.String && !m.all {
		name = object.Get("name").Str + object.Get("Name").Str + object.Get("key").Str
	}
	if isSecretData(name) && value.IsObject() && !m.all && object.Get("kind").Str == "Secret" {
		return c.secretData(value, name)
	}
	return c.value(value, m, name)
}

// readsNeighbours reports whether the fields beside one decide what is secret in it.
func readsNeighbours(name string) bool {
	return name == "value" || name == "Value" || isSecretData(name)
}

func isSecretData(field string) bool { return field == "data" || field == "stringData" }

// secretData masks the entries of a Kubernetes Secret in a manifest, which no provider marks as sensitive.
func (c *cleaner) secretData(data gjson.Result, field string) map[string]any {
	entries := map[string]any{}
	for key, value := range data.All() {
		entries[c.key(key.Str)] = c.secretEntry(field, key.Str, value.String())
	}
	return entries
}

func (c *cleaner) secretEntry(field, key, value string) string {
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && field == "data" {
		value = string(decoded)
	}
	masked, _ := c.masker.Opaque(key, value)
	return masked
}

func (c *cleaner) key(name string) string {
	cleaned, ok := c.keys[name]
	if !ok {
		cleaned = c.marking(name)
		c.keys[name] = cleaned
	}
	return cleaned
}

func (c *cleaner) list(value gjson.Result, m mask, name string) []any {
	items := []any{}
	for inner := range value.Values() {
		items = append(items, c.value(inner, m.parts[strconv.Itoa(len(items))], name))
	}
	// In a command line, a flag names the argument after it.
	for i := 1; i < len(items); i++ {
		flag, _ := items[i-1].(string)
		if arg, ok := items[i].(string); ok && strings.HasPrefix(flag, "-") {
			program, _ := items[0].(string)
			argv := []string{program, flag, arg}
			c.masker.Args(argv)
			items[i] = argv[2]
		}
	}
	return items
}

func (c *cleaner) text(name, text string) string {
	if text == "" {
		return text
	}
	cleaned, ok := c.texts[[2]string{name, text}]
	if !ok {
		cleaned = c.cleanText(name, text)
		c.texts[[2]string{name, text}] = cleaned
	}
	return cleaned
}

func (c *cleaner) cleanText(name, text string) string {
	text = c.marking(text)
	if c.embedding < diff.MaxEmbedding {
		c.embedding++
		defer func() { c.embedding-- }()
		if document, ok := diff.EmbeddedJSON(text); ok {
			return c.cleanJSON(name, text, document)
		}
		if decoded, ok := diff.FromBase64(text); ok {
			if cleaned := c.text("", decoded); cleaned != decoded {
				text = base64.StdEncoding.EncodeToString([]byte(cleaned))
			}
		} else if strings.HasPrefix(text, gzipBase64) {
			return c.masker.Marker(text) // Compressed user data cannot be searched, or read in a diff.
		}
	}
	text, _ = c.masker.Named(name, c.hideWords(text))
	if strings.Contains(text, `"-`) {
		text = quotedFlag.ReplaceAllStringFunc(text, func(pair string) string {
			match := quotedFlag.FindStringSubmatch(pair)
			masked, _ := c.masker.Named(match[2], match[3])
			return match[1] + masked + `"`
		})
	}
	if document, ok := diff.EmbeddedYAML(text); ok {
		text = c.cleanYAML(text, model.Node{Value: document}, "")
	}
	return text
}

// quotedFlag finds a flag and its value in a list of strings, as a jobspec writes its arguments.
var quotedFlag = regexp.MustCompile(`("(--?[A-Za-z][\w.-]*)",\s*")([^"\\-][^"\\]*)"`)

// cleanJSON keeps a document's own formatting unless it holds a secret.
func (c *cleaner) cleanJSON(name, text string, document gjson.Result) string {
	keepNulls := c.keepNulls
	c.keepNulls = true
	cleaned := diff.Encode(c.value(document, mask{}, name))
	c.keepNulls = keepNulls
	if cleaned == diff.Encode(diff.DecodeJSON(document)) {
		return text
	}
	return cleaned
}

// cleanYAML hides what only the document's structure gives away, such as a value under `name: DB_PASSWORD`.
func (c *cleaner) cleanYAML(text string, n model.Node, name string) string {
	if value, ok := n.Value.(string); ok && len(value) >= minWord && secret.SensitiveName(name) {
		if masked, leak := c.masker.Named(name, strings.TrimSpace(value)); leak != nil {
			return strings.ReplaceAll(text, strings.TrimSpace(value), masked)
		}
	}
	for key, field := range n.Fields() {
		if isSecretData(key) && n.Get("kind").Text() == "Secret" {
			for entry, value := range field.Fields() {
				for line := range strings.Lines(value.Text()) {
					if line = strings.TrimSpace(line); len(line) >= minWord && !secret.HasMarker(line) {
						text = strings.ReplaceAll(text, line, c.secretEntry(key, entry, line))
					}
				}
			}
		}
		if key == "value" {
			key = n.Get("name").Text()
		}
		text = c.cleanYAML(text, field, key)
	}
	previous := ""
	for _, item := range n.Items() {
		if !strings.HasPrefix(previous, "-") {
			previous = ""
		}
		text, previous = c.cleanYAML(text, item, previous), item.Text()
	}
	return text
}

const gzipBase64 = "H4sI"
