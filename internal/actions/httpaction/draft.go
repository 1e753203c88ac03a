package httpaction

import (
	"fmt"
	"net/http"
	"slices"

	"hookonce/internal/actions/effect"
	"hookonce/internal/expr"
	"hookonce/internal/notice"
	"hookonce/internal/secret"
)

var userAgent = []string{"hookonce"}

// draft is one job's requests, short of their secrets and signatures.
type draft struct {
	key              string
	scope            *expr.Scope
	body             []byte
	request, confirm target
}

// target is where a request goes, and its headers. Of two with one name, the later counts.
type target struct {
	url    filledURL
	fields []field
}

func (c *Config) draft(in effect.Input) (draft, error) {
	made := draft{key: in.Key.String(), scope: in.Variables()}
	fields := make([]field, 0, 4+len(c.Headers))
	var err error
	switch {
	case c.JSON != nil:
		fields = append(fields, field{name: "Content-Type", text: notice.JSON.ContentType()})
		if made.body, err = c.JSON.appendJSON(nil, made.scope); err != nil {
			return draft{}, fmt.Errorf("http.json: %w", err)
		}
	case c.Form != nil:
		fields = append(fields, field{name: "Content-Type", text: notice.Form.ContentType()})
		if made.body, err = c.Form.form(made.scope); err != nil {
			return draft{}, fmt.Errorf("http.form: %w", err)
		}
	case c.forwards():
		made.body = in.Notice.Body
		fields = append(fields,
			field{name: "Content-Type", text: in.Notice.Format.ContentType()},
			field{name: "Hookonce-Source", text: in.Notice.Source},
			field{name: "Hookonce-Event", text: in.Notice.Event},
			field{name: "Hookonce-Reference", text: in.Notice.Reference})
	}
	if made.request, err = fillTarget(c.URL, c.Headers, fields, made.scope); err != nil {
		return draft{}, fmt.Errorf("http.%w", err)
	}
	if c.Confirm != nil {
		if made.confirm, err = fillTarget(c.Confirm.URL, c.Confirm.Headers, nil, made.scope); err != nil {
			return draft{}, fmt.Errorf("http.confirm.%w", err)
		}
	}
	return made, nil
}

func fillTarget(url URL, headers Headers, fields []field, scope *expr.Scope) (filled target, err error) {
	if filled.url, err = url.fill(scope); err != nil {
		return target{}, fmt.Errorf("url: %w", err)
	}
	filled.fields, err = headers.fill(fields, scope)
	return filled, err
}

// inheriting puts the route's headers, less the one that describes its body, before the target's own.
func (t target) inheriting(route []field) target {
	route = slices.DeleteFunc(slices.Clone(route), func(f field) bool { return f.name == "Content-Type" })
	return target{url: t.url, fields: append(route, t.fields...)}
}

func (t target) header(key string, reveal func(secret.Ref) string) http.Header {
	header := make(http.Header, len(t.fields)+6)
	header["User-Agent"] = userAgent
	values := make([]string, len(t.fields))
	for i, each := range t.fields {
		values[i] = each.value(reveal)
		header[each.name] = values[i : i+1 : i+1]
	}
	if key != "" {
		header["Idempotency-Key"] = []string{key}
	}
	return header
}
