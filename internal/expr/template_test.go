package expr_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/expr"
)

func TestRender(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"":                                    "",
		"a b }}":                              "a b }}",
		"/a b/{{body.name}}/{{ body.price }}": "/a b/Zo%C3%AB/42.50",
		`{{ "}}" }} {{ "{{" }}`:               "%7D%7D %7B%7B",
		`{{ {"a": {"b": 1}}.a.b }}`:           "1",
		`{{{ body.paid }}}`:                   "{true}",
		`{{ body.?gone.orValue("") }}.`:       ".",
	} {
		got, err := expr.MustCompileTemplate(source).Render(scopeOf(order), url.PathEscape)
		require.NoError(t, err, source)
		require.Equal(t, want, got)
	}
}

func TestPayloadIsNeverATemplate(t *testing.T) {
	t.Parallel()
	got, err := expr.MustCompileTemplate("{{ body.a }}").Render(scopeOf(`{"a":"{{ source }}"}`), nil)
	require.NoError(t, err)
	require.Equal(t, "{{ source }}", got)
}

func TestParts(t *testing.T) {
	t.Parallel()
	parts := expr.MustCompileTemplate("a{{ event }}b").Parts()
	require.Len(t, parts, 3)
	require.Equal(t, []string{"a", "event", "b"}, []string{parts[0].Literal, parts[1].Hole.String(), parts[2].Literal})
}

func TestBadHoles(t *testing.T) {
	t.Parallel()
	for source, cause := range map[string]string{"{{ body.id": "never closed", "{{}}": "empty", "{{ id }}": "unknown name", "{{ [1] }}": "gives a list"} {
		require.ErrorContains(t, new(expr.Template).UnmarshalText([]byte(source)), cause)
	}
	for source, cause := range map[string]string{"{{ body.none }}": "null", "{{ body.?gone }}": "null", "{{ body.gone }}": "missing", "{{ body.tags }}": "a list"} {
		_, err := expr.MustCompileTemplate(source).Render(scopeOf(order), nil)
		require.ErrorContains(t, err, cause)
	}
}
