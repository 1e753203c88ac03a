// Package httpaction sends one HTTP request for a job, and never a second one by itself.
package httpaction

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"hookonce/internal/actions/effect"
	"hookonce/internal/expr"
	"hookonce/internal/secret"
	"hookonce/internal/setting"
)

var (
	methods         = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodGet}
	bodilessMethods = []string{http.MethodDelete, http.MethodGet}
)

// Config is a route's `http` action.
type Config struct {
	// URL is text with {{ }} holes in its path and query, or env:NAME or file:PATH. A path may follow env:NAME.
	URL URL `yaml:"url"`
	// Method is POST (the default), PUT, PATCH, DELETE or GET.
	Method string `yaml:"method"`
	// Headers are text with {{ }} holes, or a secret such as env:NAME or Bearer env:NAME.
	Headers Headers `yaml:"headers"`
	// Auth makes the Authorization header from a token, or from a username and password.
	Auth *Auth `yaml:"auth"`
	// JSON is the body, with an expression for each value. Without json or form, the notice's exact bytes are sent.
	JSON *Body `yaml:"json"`
	// Form is the body as form fields, with an expression for each value. Nested fields are sent as a[b].
	Form *Body `yaml:"form"`
	// Sign lists secrets (whsec_ and base64) that sign each request as Standard Webhooks do. By default it is unsigned.
	Sign effect.List[secret.Ref] `yaml:"sign"`
	// Idempotent says for how long the destination deduplicates on Idempotency-Key, such as 24h or forever. By default it does not.
	Idempotent setting.Window `yaml:"idempotent"`
	// Keep chooses fields of a successful JSON answer to store with the job. By default nothing of it is stored.
	Keep Keep `yaml:"keep"`
	// Confirm is a GET that asks whether an uncertain attempt took effect.
	Confirm *Confirm `yaml:"confirm"`
	// Probe is a harmless GET whose 2xx says that the destination is up again. By default the breaker tries a job.
	Probe *Probe `yaml:"probe"`
}

// Confirm is a read-only request about one effect. Its URL alone may stand for it.
type Confirm struct {
	// URL may use {{ effect_key }} and the notice's variables.
	URL URL `yaml:"url"`
	// Headers are added to the route's own, which are sent only to the route's host.
	Headers Headers `yaml:"headers"`
	// When is true if `answer`, the JSON of a 2xx, shows the effect. By default any 2xx is yes. 404 is always no.
	When *expr.Expr `yaml:"when"`
}

// UnmarshalYAML reads a URL or a mapping.
func (c *Confirm) UnmarshalYAML(node *yaml.Node) error {
	type fields Confirm
	return effect.ShortOrLong(node, &c.URL, (*fields)(c))
}

// Probe is a harmless request that belongs to no job. Its URL alone may stand for it.
type Probe struct {
	// URL has no holes.
	URL URL `yaml:"url"`
	// Headers are added to the route's own, which are sent only to the route's host.
	Headers Headers `yaml:"headers"`
}

// UnmarshalYAML reads a URL or a mapping.
func (p *Probe) UnmarshalYAML(node *yaml.Node) error {
	type fields Probe
	return effect.ShortOrLong(node, &p.URL, (*fields)(p))
}

func (c *Config) method() string { return cmp.Or(strings.ToUpper(c.Method), http.MethodPost) }

// forwards reports whether the notice's exact bytes are the body.
func (c *Config) forwards() bool {
	return c.JSON == nil && c.Form == nil && !slices.Contains(bodilessMethods, c.method())
}

// Validate needs no secret and no network.
func (c *Config) Validate() error {
	problems := []error{validateTarget(c.URL, c.Headers), setting.Under(c.Keep.validate(), "keep")}
	bad := func(key, message string) { problems = append(problems, setting.Bad(key, message)) }
	if !slices.Contains(methods, c.method()) {
		bad("method", "unknown method; write one of "+strings.Join(methods, ", "))
	}
	switch {
	case c.JSON != nil && c.Form != nil:
		bad("form", "a request has one body; keep either json or form")
	case c.method() == http.MethodGet && (c.JSON != nil || c.Form != nil):
		bad("method", "a GET has no body; put the values in the url's query, or use POST")
	case c.Form != nil && c.Form.Items != nil:
		bad("form", "a form is not a list; write name: expression for each field")
	case c.Form != nil && c.Form.Value != nil:
		problems = append(problems, setting.Under(c.Form.Value.MustBe(expr.Map), "form"))
	}
	if c.Auth != nil {
		problems = append(problems, setting.Under(c.Auth.validate(), "auth"))
		if c.Headers.has("Authorization") {
			bad("auth", "the Authorization header is also set; keep one of the two")
		}
	}
	if c.Confirm != nil {
		problems = append(problems, setting.Under(validateTarget(c.Confirm.URL, c.Confirm.Headers), "confirm"))
		if c.Confirm.When != nil {
			problems = append(problems, setting.Under(c.Confirm.When.MustBe(expr.Bool), "confirm", "when"))
		}
	}
	if c.Probe != nil {
		problems = append(problems, setting.Under(validateTarget(c.Probe.URL, c.Probe.Headers), "probe"))
		if effect.HasHoles(c.Probe.URL.rest) || len(c.Probe.Headers.withoutHoles()) < len(c.Probe.Headers) {
			bad("probe", "a probe belongs to no notice, so it has no {{ }} holes; remove them")
		}
	}
	return errors.Join(problems...)
}

func validateTarget(url URL, headers Headers) error {
	problem := setting.Under(headers.validate(), "headers")
	if url.source == "" {
		return errors.Join(setting.Bad("url", "missing; write where to send the request, such as https://example.com/orders"), problem)
	}
	return problem
}

// Describe says in a line what one job may do.
func (c *Config) Describe() string {
	line := "one " + c.method() + " to " + c.URL.String()
	switch {
	case c.JSON != nil:
		line += " with a JSON body"
	case c.Form != nil:
		line += " with a form"
	case c.forwards():
		line += " with the notice's exact bytes"
	}
	if len(c.Sign) > 0 {
		line += ", signed"
	}
	return line
}

// Render shows the request of one job, with each secret as its place.
func (c *Config) Render(in effect.Input) (string, error) {
	draft, err := c.draft(in)
	if err != nil {
		return "", err
	}
	shown := func(ref secret.Ref) string { return string(ref) }
	header := draft.request.header(draft.key, shown)
	if c.Auth != nil {
		header.Set("Authorization", c.Auth.String())
	}
	for _, ref := range c.Sign {
		header.Add("Webhook-Signature", "v1, made with "+string(ref))
	}
	var out strings.Builder
	out.WriteString(c.method() + " " + draft.request.url.join(shown) + "\r\n")
	_ = header.Write(&out) // a Builder cannot fail
	text := strings.ReplaceAll(out.String(), "\r\n", "\n") + "\n" + string(draft.body)
	if c.Confirm != nil {
		text = strings.TrimRight(text, "\n") + "\n\nto confirm: GET " + draft.confirm.url.join(shown)
	}
	return strings.TrimRight(text, "\n"), nil
}
