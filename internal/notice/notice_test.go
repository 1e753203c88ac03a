package notice_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"hookonce/internal/notice"
)

func TestKeepHeaders(t *testing.T) {
	t.Parallel()
	kept := notice.KeepHeaders(http.Header{
		"Authorization": {"s"}, "Cookie": {"s"}, "Stripe-Signature": {"s"}, "X-Api-Key": {"s"}, "X-Own": {"s"}, "Content-Length": {"1"},
		"X-Event": {"a:b", "c\nforged:1"}, "X-Empty": {""},
	}, "x-own")
	require.Equal(t, map[string]string{"x-event": "a:b, c forged:1", "x-empty": ""}, maps.Collect(kept.All()))

	for name, want := range kept.All() {
		got, found := kept.Get(name)
		require.True(t, found)
		require.Equal(t, want, got)
	}
	for _, name := range []string{"x", "forged", "authorization", ""} {
		_, found := kept.Get(name)
		require.False(t, found, name)
	}
}

func TestContentType(t *testing.T) {
	t.Parallel()
	require.Equal(t, "application/json", notice.JSON.ContentType())
	require.Equal(t, "application/x-www-form-urlencoded", notice.FormPayload.ContentType())
}

// References are stored for ever: if one of these changes, old notices are accepted again.
func TestReferencesNeverChange(t *testing.T) {
	t.Parallel()
	require.Equal(t, `gid://shop/é\1`, notice.Reference(`gid://shop/é\1`))
	require.Equal(t, `a\:b:c\\`, notice.Reference("a:b", `c\`))
	require.Equal(t, "?~sha256:6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d", notice.Reference("\x00"))
	require.Equal(t, "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", notice.DigestReference(nil))
}

func TestReferencesAreDistinctAndStorable(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("€", 100)
	parts := []string{"", "a", "A", ":", `\`, `\:`, "a:", ":a", "?", "\x00", "\xff", "\xfe", "\x1b[2J", long, long + "1", notice.Label(long)}
	seen := map[string]bool{}
	check := func(reference string) {
		require.False(t, seen[reference], reference)
		seen[reference] = true
		require.LessOrEqual(t, len(reference), 255)
		require.True(t, utf8.ValidString(reference))
		require.False(t, strings.ContainsFunc(reference, unicode.IsControl))
	}
	for _, part := range parts {
		check(notice.Reference(part))
	}
	clear(seen)
	for _, first := range parts {
		for _, second := range parts {
			check(notice.Reference(first, second))
		}
	}
}
