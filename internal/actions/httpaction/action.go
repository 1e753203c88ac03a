package httpaction

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"hookonce/internal/actions/effect"
	"hookonce/internal/job"
	"hookonce/internal/secret"
)

type action struct {
	config  *Config
	method  string
	secrets map[secret.Ref]*secret.Value
	client  *Client
}

// Open resolves the secrets, and does not connect.
func Open(config *Config, client *Client) (effect.Action, error) {
	opened := &action{config: config, method: config.method(), secrets: map[secret.Ref]*secret.Value{}, client: client}
	urls, headers := []URL{config.URL}, []Headers{config.Headers}
	if config.Confirm != nil {
		urls, headers = append(urls, config.Confirm.URL), append(headers, config.Confirm.Headers)
	}
	if config.Probe != nil {
		urls, headers = append(urls, config.Probe.URL), append(headers, config.Probe.Headers)
	}
	var problems []error
	for i, each := range urls {
		err := opened.openSecret(each.ref)
		if err == nil {
			_, err = opened.resolve(each.originOnly())
		}
		problems = append(problems, err)
		for _, value := range headers[i] {
			problems = append(problems, opened.openSecret(value.ref))
		}
	}
	if config.Auth != nil {
		for _, ref := range config.Auth.refs() {
			problems = append(problems, opened.openSecret(ref))
		}
	}
	for _, ref := range config.Sign {
		err := opened.openSecret(ref)
		if err == nil {
			_, err = opened.signingKey(ref)
		}
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if config.Probe != nil {
		return probing{opened}, nil
	}
	return opened, nil
}

func (a *action) openSecret(ref secret.Ref) (err error) {
	if ref != "" {
		a.secrets[ref], err = ref.Open()
	}
	return err
}

func (a *action) reveal(ref secret.Ref) string {
	if ref == "" {
		return ""
	}
	return strings.TrimSpace(a.secrets[ref].Reveal())
}

func (a *action) resolve(filled filledURL) (*url.URL, error) {
	parsed, err := parseURL(filled.join(a.reveal))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(filled.ref, "url"), err)
	}
	return parsed, nil
}

func (a *action) signingKey(ref secret.Ref) ([]byte, error) {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(a.reveal(ref), "whsec_"), "="))
	if err != nil || len(key) == 0 {
		return nil, fmt.Errorf("%s is not a Standard Webhooks secret; make one with: echo whsec_$(openssl rand -base64 32)", ref)
	}
	return key, nil
}

func (a *action) Prepare(in effect.Input) (effect.Effect, error) {
	made, err := a.config.draft(in)
	if err != nil {
		return nil, err
	}
	prepared := &call{action: a, draft: made}
	if a.config.Confirm != nil {
		return confirmable{prepared}, nil
	}
	return prepared, nil
}

// Check only connects: any request to the route's URL might be taken for an effect.
func (a *action) Check(ctx context.Context) error {
	urls := []URL{a.config.URL}
	if a.config.Confirm != nil {
		urls = append(urls, a.config.Confirm.URL)
	}
	for _, each := range urls {
		to, err := a.resolve(each.originOnly())
		if err != nil {
			return err
		}
		conn, err := a.client.obtain(ctx, to)
		if err != nil {
			return fmt.Errorf("cannot connect to %s: %s", cmp.Or(string(each.ref), each.origin), effect.Explain(ctx, err))
		}
		_ = conn.Close()
	}
	return nil
}

// request puts the secrets in. own says that it goes to the route's host, which alone may see auth and signatures.
func (a *action) request(ctx context.Context, method string, to target, key string, body []byte, own bool) (*http.Request, error) {
	parsed, err := a.resolve(to.url)
	if err != nil {
		return nil, err
	}
	header := to.header(key, a.reveal)
	request := &http.Request{Method: method, URL: parsed, Host: header.Get("Host"), Header: header, ContentLength: int64(len(body))}
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	switch {
	case header["Authorization"] != nil:
	case own && a.config.Auth != nil:
		header["Authorization"] = []string{a.config.Auth.header(a.reveal)}
	case parsed.User != nil:
		password, _ := parsed.User.Password()
		request.SetBasicAuth(parsed.User.Username(), password)
	}
	if own && key != "" && len(a.config.Sign) > 0 {
		err = a.sign(header, key, body)
	}
	return request.WithContext(ctx), err
}

func (a *action) sign(header http.Header, id string, body []byte) error {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	signatures := make([]string, len(a.config.Sign))
	for i, ref := range a.config.Sign {
		key, err := a.signingKey(ref)
		if err != nil {
			return err
		}
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	header["Webhook-Id"] = []string{id}
	header["Webhook-Timestamp"] = []string{timestamp}
	header["Webhook-Signature"] = []string{strings.Join(signatures, " ")}
	return nil
}

type call struct {
	action *action
	draft
}

func (c *call) Perform(ctx context.Context) job.Result {
	if effect.Expired(ctx) != nil {
		return effect.TooLate()
	}
	request, err := c.action.request(ctx, c.action.method, c.request, c.key, c.body, true)
	if err != nil {
		return job.Result{Outcome: job.NotDone, Cause: "bad-secret", Detail: err.Error(), Unhealthy: true}
	}
	keep := c.action.config.Keep
	got, err := c.action.client.do(request, len(keep) > 0)
	if err != nil {
		return failed(ctx, err)
	}
	result := got.result()
	if result.Outcome == job.Done && len(keep) > 0 {
		result.Kept = keep.pick(c.scope.WithAnswer(got.body))
	}
	return result
}
