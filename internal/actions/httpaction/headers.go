package httpaction

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"hookonce/internal/actions/effect"
	"hookonce/internal/expr"
	"hookonce/internal/secret"
	"hookonce/internal/setting"
)

var (
	prefixedSecret = regexp.MustCompile(`^([^{]*?[ =])?(env:[A-Za-z_]\w*|file:.+)$`)
	headerName     = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	credentialName = regexp.MustCompile(`(?i)(auth|authorization|cookie|token|secret|password|(api|access|auth|secret|subscription|functions)[-_]?key)$`)

	ownHeaders = []string{
		"Connection", "Content-Length", "Expect", "Idempotency-Key", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
		"Webhook-Id", "Webhook-Signature", "Webhook-Timestamp",
	}
)

// Headers are a request's headers by name.
type Headers map[string]HeaderValue

// HeaderValue is text with {{ }} holes, or a secret that may follow a word, as in Bearer env:NAME.
type HeaderValue struct {
	text *expr.Template
	ref  secret.Ref // follows text
}

// UnmarshalText reads a header's value.
func (v *HeaderValue) UnmarshalText(text []byte) (err error) {
	source := string(text)
	if match := prefixedSecret.FindStringSubmatch(source); match != nil {
		source, v.ref = match[1], secret.Ref(match[2])
	}
	v.text, err = expr.CompileTemplate(source)
	return err
}

func (h Headers) has(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(h)), func(own string) bool { return strings.EqualFold(own, name) })
}

func (h Headers) withoutHoles() Headers {
	fixed := maps.Clone(h)
	maps.DeleteFunc(fixed, func(_ string, value HeaderValue) bool {
		return value.text != nil && effect.HasHoles(value.text.Parts())
	})
	return fixed
}

func (h Headers) validate() error {
	var problems []error
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		bad := func(message string) { problems = append(problems, setting.Bad(name, message)) }
		value, canonical := h[name], http.CanonicalHeaderKey(name)
		switch {
		case !headerName.MatchString(name):
			bad("not a header's name; use letters, digits and hyphens")
		case seen[canonical]:
			bad("this header is given twice; keep one")
		case slices.Contains(ownHeaders, canonical):
			bad("hookonce sets this header itself; remove it")
		case value.text == nil:
			bad("empty; write text, or env:NAME for a secret")
		case effect.HasHoles(value.text.Parts()):
			if canonical == "Host" {
				bad("a host is never a hole; write it out")
			}
		case value.ref == "" && credentialName.MatchString(name):
			bad("a credential must not stand in this file; put it in a variable, and write env:NAME or Bearer env:NAME")
		}
		seen[canonical] = true
	}
	return errors.Join(problems...)
}

// field is a header whose holes are filled, and whose secret is not yet.
type field struct {
	name, text string
	ref        secret.Ref
}

func (h Headers) fill(fields []field, scope *expr.Scope) ([]field, error) {
	for name, value := range h {
		text, err := value.text.Render(scope)
		if err != nil {
			return nil, fmt.Errorf("headers.%s: %w", name, err)
		}
		fields = append(fields, field{name: http.CanonicalHeaderKey(name), text: text, ref: value.ref})
	}
	return fields, nil
}

func (f field) value(reveal func(secret.Ref) string) string {
	if f.ref == "" {
		return effect.OneLine(f.text)
	}
	return effect.OneLine(f.text + reveal(f.ref))
}
