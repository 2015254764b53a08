package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sort"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/planreview/planreview/internal/format/terraform/provider"
)

// longest is the length beyond which a name counts as unbounded.
const longest = 2100

// limitsOf returns a line for each naming argument whose validator takes a plain word, and turns down others.
func limitsOf(ctx context.Context, p *plugin, schemas map[string]*tfjson.Schema) []byte {
	var out []byte
	for _, kind := range provider.NamedTypes() {
		if schemas[kind] == nil {
			continue
		}
		naming, _ := provider.Of(kind).Naming()
		t := typeOf(schemas[kind].Block)
		for _, argument := range []string{naming.Argument, naming.Argument + "_prefix"} {
			if a := schemas[kind].Block.Attributes[argument]; a == nil || a.AttributeType != cty.String {
				continue
			}
			if words := shapeOf(func(name string) bool { return p.accepts(ctx, kind, t, argument, name) }); len(words) > 0 {
				out = fmt.Appendln(out, kind, argument, strings.Join(words, " "))
			}
		}
	}
	return out
}

// accepts validates a resource that has one argument, and passes over the errors about all that it lacks.
func (p *plugin) accepts(ctx context.Context, kind string, t cty.Type, argument, text string) bool {
	if p.running == nil {
		if err := p.start(ctx); err != nil {
			log.Fatal(err)
		}
	}
	const noField = 99
	answer, err := p.call(ctx, "ValidateResourceTypeConfig", noField, slices.Concat(field(1, []byte(kind)), value(2, t, object{argument: text})))
	if err != nil {
		return errors.Is(err, errCrashed)
	}
	return !slices.ContainsFunc(fields(answer, 1), func(d []byte) bool {
		steps := fields(slices.Concat(fields(d, 4)...), 1)
		return slices.Equal(slices.Concat(fields(d, 1)...), []byte{1}) && len(steps) > 0 && string(slices.Concat(fields(steps[0], 1)...)) == argument
	})
}

// shapeOf finds the lengths and characters that a validator takes. One that also takes a path or an ARN has more than
// one shape, so only a set of characters that holds theirs is kept.
func shapeOf(accepts func(string) bool) []string {
	if !accepts("abcdef") {
		return nil
	}
	var inside, first, last []byte
	for c := byte(' '); c <= '~'; c++ {
		s := string(c)
		starts, ends := accepts(s+"bcdef"), accepts("abcde"+s)
		if starts {
			first = append(first, c)
		}
		if ends {
			last = append(last, c)
		}
		if starts || ends || accepts("abc"+s+"ef") {
			inside = append(inside, c)
		}
	}
	for _, other := range []string{"arn:aws:lambda:us-east-1:123456789012:function:abc", "projects/abcdef/topics/abc", "example.com:abcdef", "abcdef.fifo", "$web"} {
		if accepts(other) && strings.Trim(other, string(inside)) != "" {
			return nil
		}
	}
	var words []string
	// Dots allow some names to be longer.
	fits := func(n int) bool {
		return accepts(strings.Repeat("a", n)) || n > 1 && accepts(strings.Repeat("abcdefghi.", n)[:n-1]+"a")
	}
	if most := 5 + sort.Search(longest, func(i int) bool { return !fits(6 + i) }); most < longest {
		words = append(words, fmt.Sprintf("length=%d..%d", 1+sort.Search(6, func(i int) bool { return fits(1 + i) }), most))
	}
	if len(inside) <= '~'-' ' {
		words = append(words, "chars="+classOf(inside))
	}
	if len(first) < len(inside) {
		words = append(words, "first="+classOf(first))
	}
	if len(last) < len(inside) {
		words = append(words, "last="+classOf(last))
	}
	return words
}

// classOf writes sorted characters as the class of a regular expression, without a space or a backtick.
func classOf(set []byte) string {
	var b strings.Builder
	for _, c := range set {
		switch {
		case c == ' ' || c == '`':
			fmt.Fprintf(&b, `\x%x`, c)
		case strings.ContainsRune(`\[]^`, rune(c)):
			b.WriteString(`\` + string(c))
		case c != '-':
			b.WriteByte(c)
		}
	}
	text := strings.NewReplacer("0123456789", "0-9", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "A-Z", "abcdefghijklmnopqrstuvwxyz", "a-z").Replace(b.String())
	if slices.Contains(set, '-') {
		text = "-" + text
	}
	return "[" + text + "]"
}
