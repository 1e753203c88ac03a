package senders

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"hookonce/internal/secret"
)

const testURL = "https://hooks.example.com/in/t"

var testNow = time.Unix(1_800_000_000, 0)

func secretFile(t testing.TB, text string) secret.Ref {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return secret.Ref("file:" + path)
}

func configOf(t testing.TB, lines string) Config {
	t.Helper()
	var c Config
	require.NoError(t, yaml.Load([]byte(lines), &c, yaml.WithKnownFields()))
	return c
}

// open makes a source from its lines. Without secrets it gets a random one.
func open(t testing.TB, lines string, secrets ...string) *Sender {
	t.Helper()
	c := configOf(t, lines)
	if c.PublicURL == "" {
		c.PublicURL = testURL
	}
	if len(secrets) == 0 {
		reader, err := NewReader("src", c)
		require.NoError(t, err)
		text, err := reader.NewSecret()
		require.NoError(t, err)
		secrets = []string{text}
	}
	for _, text := range secrets {
		c.Secrets = append(c.Secrets, secretFile(t, text))
	}
	s, err := New("src", c)
	require.NoError(t, err)
	return s
}

// request takes headers as name, value, name, value...
func request(body string, headers ...string) *Request {
	req := &Request{Method: http.MethodPost, Header: http.Header{}}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Add(headers[i], headers[i+1])
	}
	return withBody(req, []byte(body))
}

func withBody(req *Request, body []byte) *Request {
	changed := *req
	changed.Header, changed.Body, changed.Wire = req.Header.Clone(), body, body
	return &changed
}

func signed(t testing.TB, s *Sender, body string, options SignOptions) *Request {
	t.Helper()
	if options.Now.IsZero() {
		options.Now = testNow
	}
	req, err := s.Sign([]byte(body), options)
	require.NoError(t, err)
	return req
}

func signedSample(t testing.TB, s *Sender, id string) *Request {
	t.Helper()
	body, options := s.Sample(id)
	return signed(t, s, string(body), options)
}

func result(t testing.TB, s *Sender, req *Request) Result {
	return s.Verify(t.Context(), req, testNow).Result
}

func readOne(t testing.TB, s *Sender, req *Request) Item {
	t.Helper()
	items := s.Read(req)
	require.Len(t, items, 1)
	return items[0]
}
