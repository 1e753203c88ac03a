package expr_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/expr"
)

func templateOf(t *testing.T, source string) *expr.Template {
	t.Helper()
	template, err := expr.CompileTemplate(source)
	require.NoError(t, err, source)
	return template
}

func TestRender(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"":                                    "",
		"a b }}":                              "a b }}",
		"/a b/{{body.name}}/{{ body.price }}": "/a b/Zoë/42.50",
		`{{ "}}" }} {{ "{{" }}`:               "}} {{",
		`{{ {"a": {"b": 1}}.a.b }}`:           "1",
		`{{{ body.paid }}}`:                   "{true}",
		`{{ body.?gone.orValue("") }}.`:       ".",
	} {
		got, err := templateOf(t, source).Render(scopeOf(order))
		require.NoError(t, err, source)
		require.Equal(t, want, got)
	}
}

func TestPayloadIsNeverATemplate(t *testing.T) {
	t.Parallel()
	got, err := templateOf(t, "{{ body.a }}").Render(scopeOf(`{"a":"{{ source }}"}`))
	require.NoError(t, err)
	require.Equal(t, "{{ source }}", got)
}

func TestParts(t *testing.T) {
	t.Parallel()
	parts := templateOf(t, "a{{ event }}b").Parts()
	require.Len(t, parts, 3)
	require.Equal(t, []string{"a", "event", "b"}, []string{parts[0].Literal, parts[1].Hole.String(), parts[2].Literal})
}

func TestBadHoles(t *testing.T) {
	t.Parallel()
	for source, cause := range map[string]string{"{{ body.id": "never closed", "{{}}": "empty", "{{ id }}": "unknown name", "{{ [1] }}": "gives a list"} {
		require.ErrorContains(t, new(expr.Template).UnmarshalText([]byte(source)), cause)
	}
	for source, cause := range map[string]string{"{{ body.none }}": "null", "{{ body.?gone }}": "null", "{{ body.gone }}": "missing", "{{ body.tags }}": "a list"} {
		_, err := templateOf(t, source).Render(scopeOf(order))
		require.ErrorContains(t, err, cause)
	}
}
